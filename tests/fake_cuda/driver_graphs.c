/* The fake driver: graphs. A launch queues the nodes one after the other, in an order that their edges allow. */
#include <stdlib.h>
#include <string.h>

#include "api/copy_abi.h"
#include "fake_gpu.h"

enum { NODES_MAX = 320 };

struct node {
    struct graph *graph;
    bool exists;
    int type;
    bool after[NODES_MAX]; /* for each node, whether it depends on that */
    struct kernel_node kernel;
    struct memory_operation write;
    struct set_node set; /* these two are kept, and not run */
    struct driver_copy_3d copy;
    void *event;
    struct host_node {
        void (*function)(void *data);
        void *data;
    } host;
};

struct graph {
    void *chain; /* of an executable one */
    struct node nodes[NODES_MAX];
    void *last;
};

static size_t index_of(const struct node *node) { return node - node->graph->nodes; }

static struct node *add_node(struct graph *graph, void *const *after, size_t count, struct node added) {
    struct node *node = graph->nodes;
    while (node->exists) node++;
    *node = added;
    node->graph = graph;
    node->exists = true;
    for (size_t i = 0; i < count; i++) node->after[index_of(after[i])] = true;
    return node;
}

static struct kernel_node copy_of(const struct kernel_node *params) {
    struct kernel_node copy = *params;
    void **arguments = module_copy_arguments(params->function, params->arguments, params->extra);
    if (arguments) copy.arguments = arguments;
    if (arguments) copy.extra = NULL;
    return copy;
}

int cuGraphCreate(void **graph, unsigned flags) {
    *graph = calloc(1, sizeof(struct graph));
    return 0;
}

int cuGraphAddKernelNode_v2(void **node, void *graph, void *const *after, size_t count,
                            const struct kernel_node *params) {
    *node = add_node(graph, after, count, (struct node){.type = NODE_KERNEL, .kernel = copy_of(params)});
    return 0;
}

int cuGraphKernelNodeSetParams_v2(void *node, const struct kernel_node *params) {
    ((struct node *)node)->kernel = copy_of(params);
    return 0;
}

int cuGraphAddBatchMemOpNode(void **node, void *graph, void *const *after, size_t count,
                             const struct memory_operation_node *params) {
    *node = add_node(graph, after, count, (struct node){.type = NODE_MEMORY_OPERATION, .write = *params->operations});
    return 0;
}

int cuGraphAddMemsetNode(void **node, void *graph, void *const *after, size_t count, const struct set_node *params,
                         void *context) {
    *node = add_node(graph, after, count, (struct node){.type = NODE_MEMSET, .set = *params});
    return 0;
}

int cuGraphMemsetNodeGetParams(const struct node *node, struct set_node *params) {
    *params = node->set;
    return 0;
}

int cuGraphExecMemsetNodeSetParams(void *executable, void *node, const struct set_node *params, void *context) {
    return 0;
}

int cuGraphAddMemcpyNode(void **node, void *graph, void *const *after, size_t count,
                         const struct driver_copy_3d *params, void *context) {
    *node = add_node(graph, after, count, (struct node){.type = NODE_COPY, .copy = *params});
    return 0;
}

int cuGraphMemcpyNodeGetParams(const struct node *node, struct driver_copy_3d *params) {
    *params = node->copy;
    return 0;
}

int cuGraphAddEventRecordNode(void **node, void *graph, void *const *after, size_t count, void *event) {
    *node = add_node(graph, after, count, (struct node){.type = NODE_EVENT_RECORD, .event = event});
    return 0;
}

int cuGraphAddHostNode(void **node, void *graph, void *const *after, size_t count, const struct host_node *params) {
    *node = add_node(graph, after, count, (struct node){.type = NODE_HOST, .host = *params});
    return 0;
}

int cuGraphEventRecordNodeGetEvent(const struct node *node, void **event) {
    *event = node->event;
    return 0;
}

int cuGraphAddDependencies(void *graph, struct node *const *from, struct node *const *to, size_t count) {
    for (size_t i = 0; i < count; i++) to[i]->after[index_of(from[i])] = true;
    return 0;
}

int cuGraphDestroyNode(struct node *node) {
    for (size_t i = 0; i < NODES_MAX; i++) node->graph->nodes[i].after[index_of(node)] = false;
    *node = (struct node){0};
    return 0;
}

void graph_capture(struct stream *stream, const struct kernel_node *params) {
    struct graph *graph = stream->graph;
    struct kernel_node kept = *params;
    const struct fake_kernel *kernel = params->function;
    if (!kernel->function) kept.arguments = kept.extra = NULL;
    if (!kernel->function && kernel->code) kept.arguments = calloc(8, sizeof(void *));
    for (size_t i = 0; !kernel->function && kernel->code && kernel->parameter_sizes[i]; i++)
        kept.arguments[i] =
            memcpy(malloc(kernel->parameter_sizes[i]), params->arguments[i], kernel->parameter_sizes[i]);
    cuGraphAddKernelNode_v2(&graph->last, graph, &graph->last, graph->last != NULL, &kept);
}

int cuStreamBeginCapture_v2(void *stream, int mode) {
    cuGraphCreate((void **)&stream_of(stream)->graph, 0);
    stream_of(stream)->capture = CAPTURING;
    return 0;
}

int cuStreamEndCapture(void *stream, void **graph) {
    int code = stream_of(stream)->capture == INVALIDATED ? 901 : 0;
    stream_of(stream)->capture = NOT_CAPTURING;
    *graph = stream_of(stream)->graph;
    return code;
}

int cuStreamGetCaptureInfo_v3(void *stream, int *status, uint64_t *id, void **graph, void ***last, const void **edges,
                              size_t *count) {
    *graph = stream_of(stream)->graph;
    *last = &stream_of(stream)->graph->last;
    *count = 1;
    return fake_state();
}

int cuGraphGetNodes(void *handle, void **nodes, size_t *count) {
    struct graph *graph = handle;
    *count = 0;
    for (size_t i = 0; i < NODES_MAX; i++) {
        if (graph->nodes[i].exists && nodes) nodes[*count] = &graph->nodes[i];
        *count += graph->nodes[i].exists;
    }
    return 0;
}

int cuGraphGetEdges(struct graph *graph, void **from, void **to, size_t *count) {
    *count = 0;
    for (size_t i = 0; i < (size_t)NODES_MAX * NODES_MAX; i++) {
        if (!graph->nodes[i / NODES_MAX].after[i % NODES_MAX]) continue;
        if (from) from[*count] = &graph->nodes[i % NODES_MAX];
        if (to) to[*count] = &graph->nodes[i / NODES_MAX];
        ++*count;
    }
    return 0;
}

void fake_set_node_type(void *node, int type) { ((struct node *)node)->type = type; }

int cuGraphNodeGetType(const struct node *node, int *type) {
    *type = node->type;
    return 0;
}

int cuGraphKernelNodeGetParams_v2(const void *node, struct kernel_node *params) {
    *params = ((const struct node *)node)->kernel;
    return 0;
}

int cuGraphInstantiateWithFlags(void **executable, void *graph, uint64_t flags) {
    cuGraphCreate(executable, 0);
    *(struct graph *)*executable = *(struct graph *)graph;
    ((struct graph *)*executable)->chain = progress_new_chain();
    return 0;
}

int cuGraphExecUpdate_v2(void *executable, void *graph, struct graph_update_result *result) {
    struct graph *to = executable;
    struct graph *from = graph;
    for (size_t i = NODES_MAX; i-- > 0;) {
        if (to->nodes[i].exists == from->nodes[i].exists &&
            !memcmp(to->nodes[i].after, from->nodes[i].after, NODES_MAX))
            continue;
        if (result) result->node = result->from_node = &from->nodes[i];
        return 910;
    }
    memcpy(to->nodes, from->nodes, sizeof to->nodes);
    return 0;
}

int cuGraphExecKernelNodeSetParams_v2(void *executable, void *node, const struct kernel_node *params) {
    ((struct graph *)executable)->nodes[index_of(node)].kernel = copy_of(params);
    return 0;
}

int cuGraphExecDestroy(void *executable) {
    free(executable);
    return 0;
}

static int call_host(const uint64_t *words) {
    ((void (*)(void *))words[0])((void *)words[1]);
    return 0;
}

static struct operation operation_of(const struct node *node) {
    if (node->host.function)
        return (struct operation){.code = call_host,
                                  .words = {(uintptr_t)node->host.function, (uintptr_t)node->host.data}};
    const struct fake_kernel *kernel = node->kernel.function;
    if (!kernel) return (struct operation){.word = (void *)node->write.address, .value = node->write.value};
    struct operation operation = {.fault = kernel->fault,
                                  .dump = dumps_prepare(kernel, node->kernel.shape, NULL),
                                  .waits_for = kernel->waits_for,
                                  .assertion = kernel->assertion};
    if (!kernel->function && kernel->code && node->kernel.arguments) {
        operation.code = kernel->code;
        operation_set_words(&operation, kernel, node->kernel.shape, node->kernel.arguments);
    }
    module_prepare(&operation, kernel, node->kernel.shape, node->kernel.arguments);
    return operation;
}

static bool is_ready(const struct node *node, const bool *is_queued) {
    for (size_t i = 0; i < NODES_MAX; i++) {
        if (node->after[i] && !is_queued[i]) return false;
    }
    return true;
}

int cuGraphLaunch(void *executable, void *stream) {
    const struct graph *graph = executable;
    bool is_queued[NODES_MAX] = {false};
    bool queued = false;
    size_t left;
    cuGraphGetNodes(executable, NULL, &left);
    struct slot_use slot = fake_state() ? (struct slot_use){0} : progress_add_graph(graph->chain);
    for (size_t i = NODES_MAX; i-- > 0 && !fake_state();) {
        const struct node *node = &graph->nodes[i];
        if (!node->exists || is_queued[i] || !is_ready(node, is_queued)) continue;
        struct operation operation = operation_of(node);
        operation.slot = (struct slot_use){queued ? NULL : slot.at_start, --left ? NULL : slot.at_end, slot.finished};
        gpu_queue(stream_of(stream), operation);
        queued = is_queued[i] = true;
        i = NODES_MAX;
    }
    return queued ? 0 : fake_state();
}
