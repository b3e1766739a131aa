#include "track/graphs.h"

#include <stdlib.h>

#include "core/driver.h"
#include "core/lock.h"
#include "core/map.h"
#include "track/graph_sites.h"

static struct map by_handle;

static struct kernel *kernel_of(const struct kernel_node *params) {
    return kernels_get(params->function ? params->function : params->kernel);
}

static bool add_kernel(struct graph *graph, void *source, void *node) {
    struct kernel_node params = {0};
    if (DRIVER(cuGraphKernelNodeGetParams_v2, node, &params) != CODE_SUCCESS) return false;
    if (graph->count == graph->capacity) {
        size_t capacity = 2 * graph->capacity + 8;
        struct graph_kernel *grown = realloc(graph->kernels, capacity * sizeof *grown);
        if (!grown) return false;
        graph->kernels = grown;
        graph->capacity = capacity;
    }
    graph->kernels[graph->count++] =
        (struct graph_kernel){node, kernel_of(&params), params.shape, graph_sites_get(source, node)};
    return true;
}

static bool add_nodes(struct graph *graph, void *source);

/* False if the node can fault in a way that the list of kernels does not show. */
static bool add_node(struct graph *graph, void *source, void *node) {
    int type = NODE_KERNEL;
    void *child = NULL;
    if (DRIVER(cuGraphNodeGetType, node, &type) != CODE_SUCCESS) return false;
    if (type == NODE_KERNEL) return add_kernel(graph, source, node);
    if (type == NODE_CHILD_GRAPH) {
        return DRIVER(cuGraphChildGraphNodeGetGraph, node, &child) == CODE_SUCCESS && add_nodes(graph, child);
    }
    return type == NODE_HOST || type == NODE_EMPTY || type == NODE_EVENT_WAIT || type == NODE_EVENT_RECORD;
}

static bool add_nodes(struct graph *graph, void *source) {
    size_t count = 0;
    if (DRIVER(cuGraphGetNodes, source, NULL, &count) != CODE_SUCCESS) return false;
    if (count == 0) return true;
    void **nodes = calloc(count, sizeof *nodes);
    bool listed = nodes && DRIVER(cuGraphGetNodes, source, nodes, &count) == CODE_SUCCESS;
    bool complete = listed;
    for (size_t i = 0; listed && i < count; i++) complete &= add_node(graph, source, nodes[i]);
    free(nodes);
    return complete;
}

static void release(struct graph *graph) {
    if (graph) free(graph->kernels);
    free(graph);
}

static void read_graph(void *handle, void *source) {
    struct graph *graph = calloc(1, sizeof *graph);
    if (graph) graph->has_other_work = !add_nodes(graph, source);

    lock_acquire();
    struct graph *old = map_take(&by_handle, (uintptr_t)handle);
    if (old && graph) graph->gave_up = old->gave_up;
    release(old);
    if (!map_put(&by_handle, (uintptr_t)handle, graph)) release(graph);
    lock_release();
}

int graphs_on_instantiate(struct call *call) {
    int code = call_real(call);
    if (code == CODE_SUCCESS) read_graph(*(void **)call_pointer(call, 0), call_pointer(call, 1));
    return code;
}

int graphs_on_update(struct call *call) {
    int code = call_real(call);
    if (code == CODE_SUCCESS) read_graph(call_pointer(call, 0), call_pointer(call, 1));
    return code;
}

/* The kernel that the call puts into a node, or null. */
static const struct kernel_node *new_params(const struct call *call) {
    if (strcmp(call_name(call), "cuGraphExecKernelNodeSetParams") == 0) return call_pointer(call, 2);
    if (strcmp(call_name(call), "cuGraphExecNodeSetParams") != 0) return NULL;
    const struct graph_node *node = call_pointer(call, 2);
    return node->type == NODE_KERNEL ? &node->kernel : NULL;
}

int graphs_on_set_node(struct call *call) {
    int code = call_real(call);
    if (code != CODE_SUCCESS) return code;
    const struct kernel_node *params = new_params(call);
    struct graph_kernel changed = {.node = call_pointer(call, 1)};
    if (params)
        changed = (struct graph_kernel){changed.node, kernel_of(params), params->shape, stack_capture_lasting()};

    lock_acquire();
    struct graph *graph = graphs_get(call_pointer(call, 0));
    size_t at = 0;
    while (graph && at < graph->count && graph->kernels[at].node != changed.node) at++;
    if (graph && params && at < graph->count) {
        graph->kernels[at] = changed;
    } else if (graph) {
        graph->has_other_work = true;
    }
    lock_release();
    return code;
}

int graphs_on_destroy(struct call *call) {
    lock_acquire();
    release(map_take(&by_handle, call_word(call, 0)));
    lock_release();
    return call_real(call);
}

struct graph *graphs_get(void *handle) {
    return map_get(&by_handle, (uintptr_t)handle);
}
