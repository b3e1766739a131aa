#include "checks/kernel/graph_calls.h"

#include <stdlib.h>

#include "checks/kernel/batches.h"
#include "checks/kernel/targets.h"
#include "process/driver.h"
#include "process/readable.h"
#include "process/settings.h"
#include "state/driver_log.h"
#include "state/graph_sites.h"
#include "state/graphs.h"

static const char FROM_DEVICE[] = "a kernel can launch its graph or change its node";
static const char IN_CONDITIONAL[] = "they are in the body of a graph's conditional node";
static const char REFUSED[] = "the driver refused its graph with the checks";

/* A node that gets a twin for the length of the call. */
struct patch {
    void *node;   /* null if the call is given the parameters themselves */
    size_t index; /* in the batch */
    size_t parameter_count;
    struct kernel_node original, changed;
    uint64_t block;
};

struct patching {
    struct arena arena;
    void *root;
    const char *obstacle; /* for all nodes, or null */
    struct context *context;
    struct batch *batch;
    struct patch *patches;
    size_t patch_count;
};

static struct graph_node_check *add_node(struct patching *patching, void *outermost) {
    struct batch *batch = patching->batch;
    if (!(batch->count & (batch->count - 1))) {
        struct graph_node_check *nodes = realloc(batch->nodes, max_u64(2 * batch->count, 1) * sizeof *nodes);
        if (!nodes) arena_fail(&patching->arena, ARENA_NO_MEMORY);
        batch->nodes = nodes;
    }
    batch->nodes[batch->count] = (struct graph_node_check){.outermost = outermost};
    return &batch->nodes[batch->count++];
}

static int node_flag(void *node, int attribute) {
    struct launch_attribute read = {0};
    if (node) DRIVER(cuGraphKernelNodeGetAttribute, node, attribute, read.value);
    return read.value[0];
}

/* A node's own copy of its arguments goes when it is set. */
static void **copy_arguments(struct patching *patching, const struct twin *twin, const struct kernel_node *params) {
    size_t count = twin->rewritten.parameter_count;
    void **pointers = arena_alloc(&patching->arena, count + 1, sizeof *pointers);
    if (!checked_launch_arguments(twin, params->arguments, params->extra, pointers)) return NULL;
    for (size_t i = 0; i < count; i++) {
        size_t size = twin->rewritten.parameter_sizes[i];
        pointers[i] = memcpy(arena_alloc(&patching->arena, 1, size), pointers[i], size);
    }
    return pointers;
}

static void add_twin(struct patching *patching, struct graph_node_check *check, const struct pick *pick,
                     struct patch patch, void **arguments) {
    const struct twin *twin = pick->twin;
    struct batch *batch = patching->batch;
    check->root_count = twin->rewritten.root_count;
    check->values = calloc(check->root_count + 1, sizeof *check->values);
    if (!check->values) arena_fail(&patching->arena, ARENA_NO_MEMORY);
    checked_launch_read(twin, arguments, check->values);
    checked_launch_keep_arguments(&check->launch, arguments);
    check->launch.twin = twin->number;
    check->uses_table = twin->rewritten.uses_table;
    check->offset = batch->size;
    batch->size += rewritten_block_size(&twin->rewritten);
    check->room = pick->room;
    patch.original.arguments = arguments;
    patch.original.extra = NULL;
    patch.changed = (struct kernel_node){twin->function, patch.original.shape, .arguments = arguments};
    patch.changed.shape.shared_bytes += pick->room.extra;
    patch.parameter_count = twin->rewritten.parameter_count;
    *ARENA_PUSH(&patching->arena, patching->patches, patching->patch_count) = patch;
}

static void add_kernel(struct patching *patching, void *node, void *outermost, const struct kernel_node *params,
                       struct node_origin origin) {
    void *handle = params->kernel && (node || !params->function) ? params->kernel : params->function;
    struct kernel *kernel = kernels_get(handle);
    if (kernel_is_ours(kernel)) return;
    struct context *context = params->context && (node || !params->function)
                                  ? contexts_owner(contexts_find(params->context))
                                  : patching->context;
    const char *obstacle = node_flag(node, ATTRIBUTE_DEVICE_UPDATABLE) ? FROM_DEVICE
                           : context != patching->context              ? "it is in another context than its graph"
                                                                       : patching->obstacle;
    struct pick pick = obstacle ? targets_refuse(kernel, obstacle)
                                : targets_pick(&(struct wish){handle, kernel, context, params->shape, USE_GRAPH,
                                                              node_flag(node, ATTRIBUTE_COOPERATIVE)});
    void **arguments = pick.twin ? copy_arguments(patching, pick.twin, params) : NULL;
    if (pick.twin && !arguments) pick = targets_refuse(kernel, UNUSUAL_ARGUMENTS);
    struct graph_node_check *check = add_node(patching, outermost);
    check->node = node ? node : outermost;
    check->unchecked = pick.unchecked;
    check->launch = (struct checked_launch){
        .kernel = kernel, .shape = params->shape, .in_graph = true, .site = origin.site, .captured = origin.captured};
    check->reached =
        obstacle == FROM_DEVICE
            ? (struct reached){.is_everything = true}
            : shadow_launches_list(&(struct reaching){
                  kernel, pick.twin ? &pick.twin->rewritten : NULL, origin.site, {params->arguments, params->extra}});
    if (arguments)
        add_twin(patching, check, &pick, (struct patch){node, patching->batch->count - 1, .original = *params},
                 arguments);
}

static void add_transfer(struct patching *patching, void *node, void *outermost, int type) {
    _Alignas(uint64_t) char params[GRAPH_NODE_BYTES] = {0};
    struct transfer transfer;
    bool is_read = type != NODE_MEMORY_OPERATION &&
                   !(type == NODE_COPY ? DRIVER(cuGraphMemcpyNodeGetParams, node, params)
                                       : DRIVER(cuGraphMemsetNodeGetParams, node, params)) &&
                   transfer_of_node(params, type == NODE_COPY, &transfer);
    add_node(patching, outermost)->reached =
        is_read ? shadow_launches_list_transfer(&transfer) : (struct reached){.is_everything = true};
}

static void add_graph(struct patching *patching, void *graph, void *outermost) {
    size_t count;
    void **listed = graph_nodes_list(graph, &count);
    if (!listed) return;
    struct arena *arena = &patching->arena;
    void **nodes = memcpy(arena_alloc(arena, count + 1, sizeof *nodes), (void *)listed, count * sizeof *nodes);
    free((void *)listed);
    for (size_t i = 0; i < count; i++) {
        void *holder = outermost ? outermost : nodes[i];
        int type = graph_nodes_type(nodes[i]);
        struct kernel_node params = {0};
        if (type == NODE_KERNEL && DRIVER(cuGraphKernelNodeGetParams_v2, nodes[i], &params) == CODE_SUCCESS)
            add_kernel(patching, nodes[i], holder, &params, graph_sites_get(patching->root, nodes[i]));
        if (type == NODE_CHILD_GRAPH) add_graph(patching, graph_nodes_child(nodes[i]), holder);
        if ((type == NODE_COPY || type == NODE_MEMSET || type == NODE_MEMORY_OPERATION) &&
            settings_check(CHECK_INITCHECK))
            add_transfer(patching, nodes[i], holder, type);
        if (type == NODE_HOST) add_node(patching, holder)->reached.may_write_any = true; /* it can wait for a writer */
        if (type != NODE_CONDITIONAL) continue;
        struct graph_node_check *check = add_node(patching, holder);
        check->unchecked = targets_refuse(NULL, IN_CONDITIONAL).unchecked;
        check->reached.is_everything = true;
    }
}

static void leave_unchecked(struct patching *patching, const struct patch *patch, const char *reason) {
    struct graph_node_check *check = &patching->batch->nodes[patch->index];
    check->unchecked = targets_refuse(check->launch.kernel, reason).unchecked;
    check->uses_table = false;
    check->reached.is_everything = true;
}

static void apply(struct patching *patching) {
    struct batch *batch = patching->batch;
    batch->blocks = patching->patch_count ? calloc(1, batch->size) : NULL;
    batch->memory = batch->blocks ? device_take(batch->device, FOR_TABLES, batch->size, NULL) : NULL;
    for (struct patch *patch = patching->patches; patch < patching->patches + patching->patch_count; patch++) {
        const struct graph_node_check *check = &batch->nodes[patch->index];
        patch->block = batch->memory ? batch->memory->address + check->offset : 0;
        patch->changed.arguments[patch->parameter_count] = &patch->block;
        kernels_add_alias(patch->changed.function, check->launch.kernel);
        if (patch->block && patch->node && DRIVER(cuGraphKernelNodeSetParams_v2, patch->node, &patch->changed))
            patch->block = 0;
        if (!patch->block) leave_unchecked(patching, patch, batch->memory ? REFUSED : ARENA_NO_MEMORY);
    }
}

static void restore(const struct patching *patching) {
    for (size_t i = 0; i < patching->patch_count; i++) {
        const struct patch *patch = &patching->patches[i];
        if (patch->block && patch->node) DRIVER(cuGraphKernelNodeSetParams_v2, patch->node, &patch->original);
    }
}

/* What a call puts into an executable graph: a graph, or the kernel or the transfer of one node. */
struct change {
    struct op *op;
    void *graph;
    const struct kernel_node *kernel;
    const struct transfer *transfer;
    void *outermost;  /* the node that it replaces, or null for all */
    bool is_any_node; /* the kernel is part of a CUgraphNodeParams */
    struct patching patching;
};

static void read_change(void *data) {
    struct change *change = data;
    struct patching *patching = &change->patching;
    if (change->graph) add_graph(patching, change->graph, change->outermost);
    if (change->transfer)
        add_node(patching, change->outermost)->reached = shadow_launches_list_transfer(change->transfer);
    if (change->kernel)
        add_kernel(patching, NULL, change->outermost, change->kernel,
                   (struct node_origin){.site = site_of(change->op->call, NULL)});
}

static int run_patched(struct change *change) {
    const struct patch *patch = change->patching.patches;
    if (!change->kernel || !patch || !patch->block) return op_next(change->op);
    _Alignas(struct graph_node) char any[GRAPH_NODE_BYTES] = {0};
    ((struct graph_node *)any)->kernel = patch->changed;
    return op_next_with(change->op, 2, change->is_any_node ? (void *)any : &((struct graph_node *)any)->kernel);
}

/* A call that fails with the twins is made again without, so that its error is the program's own. */
static int run(struct change change) {
    struct patching *patching = &change.patching;
    patching->root = change.graph;
    patching->context = contexts_allocating();
    struct batch *batch = patching->batch = patching->context ? calloc(1, sizeof *batch) : NULL;
    if (batch) batch->device = device_of(patching->context);
    if (batch && arena_try(&patching->arena, read_change, &change)) {
        batches_free(batch);
        batch = NULL;
        patching->patch_count = 0;
        patching->patches = NULL;
    }
    if (batch) apply(patching);
    size_t log_length = driver_log_length();
    int code = run_patched(&change);
    restore(patching);
    if (code != CODE_SUCCESS && batch && batch->memory) {
        driver_log_rewind(log_length);
        change.op->call->outermost->refusal = NULL;
        code = op_next(change.op);
        for (size_t i = 0; i < patching->patch_count; i++) leave_unchecked(patching, &patching->patches[i], REFUSED);
    }
    arena_free(&patching->arena);
    struct call *call = change.op->call;
    if (code == CODE_SUCCESS)
        batches_install(call->hook->op == OP_INSTANTIATE ? change.op->executable : call_pointer(call, 0), batch,
                        change.outermost);
    if (code != CODE_SUCCESS) batches_free(batch);
    return code;
}

static struct patching patching_for(bool is_for_device) {
    return (struct patching){.obstacle = is_for_device ? FROM_DEVICE : NULL};
}

static struct patching patching_of(void *executable) {
    uint64_t flags = 0;
    if (executable) DRIVER(cuGraphExecGetFlags, executable, &flags);
    return patching_for(flags & INSTANTIATE_FOR_DEVICE_LAUNCH);
}

int graph_calls_on_instantiate(struct op *op) {
    return run((struct change){op, call_pointer(op->call, 1),
                               .patching = patching_for(graphs_is_for_device_launch(op->call))});
}

int graph_calls_on_update(struct op *op) {
    return run((struct change){op, call_pointer(op->call, 1), .patching = patching_of(call_pointer(op->call, 0))});
}

static int set_node(struct op *op, void *graph, const struct kernel_node *kernel, bool is_any_node) {
    return run((struct change){op, graph, kernel, NULL, call_pointer(op->call, 1), is_any_node,
                               patching_of(call_pointer(op->call, 0))});
}

int graph_calls_on_set_child(struct op *op) { return set_node(op, call_pointer(op->call, 2), NULL, false); }

/* The first version of the struct ends before `kernel`, which counts only where `function` is null. */
int graph_calls_on_set_kernel(struct op *op) {
    const struct kernel_node *given = call_pointer(op->call, 2);
    struct kernel_node kernel = {0};
    if (!readable(given, offsetof(struct kernel_node, kernel))) return op_next(op);
    memcpy(&kernel, given,
           op->call->hook->function->since >= 12000 ? sizeof kernel : offsetof(struct kernel_node, kernel));
    return set_node(op, NULL, &kernel, false);
}

static int set_transfer(struct op *op, enum transfer_form form) {
    struct transfer transfer;
    if (!settings_check(CHECK_INITCHECK) || !transfer_of_call(op->call, form, 0, &transfer)) return op_next(op);
    return run((struct change){op, .transfer = &transfer, .outermost = call_pointer(op->call, 1)});
}

int graph_calls_on_set_transfer(struct op *op) { return set_transfer(op, TRANSFER_OTHER); }

int graph_calls_on_set_any(struct op *op) {
    const struct graph_node *any = call_pointer(op->call, 2);
    if (!readable(any, sizeof *any)) return op_next(op);
    if (any->type != NODE_KERNEL && any->type != NODE_CHILD_GRAPH) return set_transfer(op, TRANSFER_NODE);
    return any->type == NODE_KERNEL ? set_node(op, NULL, &any->kernel, true) : set_node(op, any->child, NULL, true);
}

int graph_calls_on_destroy(struct op *op) {
    batches_install(call_pointer(op->call, 0), NULL, NULL);
    return op_next(op);
}
