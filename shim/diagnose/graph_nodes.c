/* A node that is not what the call takes, and what a graph cannot do because of its nodes. */
#include "api/copy_abi.h"
#include "diagnose/explainers.h"
#include "diagnose/graph_view.h"
#include "process/lock.h"
#include "state/graphs.h"

#define TYPE(name) (1U << NODE_##name)
#define MEMORY_NODES (TYPE(ALLOCATE) | TYPE(FREE))
#define WORK_NODES (TYPE(KERNEL) | TYPE(COPY) | TYPE(MEMSET))

/* The types of node that each call takes. */
static const struct node_call {
    const char *calls;
    unsigned types;
} node_calls[] = {
    {"*KernelNode*", TYPE(KERNEL)},
    {"*MemcpyNode*", TYPE(COPY)},
    {"*MemsetNode*", TYPE(MEMSET)},
    {"*HostNode*", TYPE(HOST)},
    {"*ChildGraphNode*", TYPE(CHILD_GRAPH)},
    {"*EventWaitNode*", TYPE(EVENT_WAIT)},
    {"*EventRecordNode*", TYPE(EVENT_RECORD)},
    {"*MemAllocNode*", TYPE(ALLOCATE)},
    {"*MemFreeNode*", TYPE(FREE)},
    {"*Node[GS]etEnabled", WORK_NODES},
};

static bool explain_type(const struct failed_call *failed, const struct graph_view *view, void *node,
                         struct explanation *explanation) {
    int type = graph_nodes_type(node);
    for (const struct node_call *row = node_calls; row < node_calls + COUNT_OF(node_calls); row++) {
        if (!failed_is(failed, row->calls) || type < 0 || type > NODE_CONDITIONAL || row->types >> type & 1) continue;
        explain_as(explanation, CAUSE_WRONG_NODE, "this call is for %s nodes, but it is given %s of %s",
                   row->types == WORK_NODES ? "kernel, memcpy and memset" : graph_type_name(__builtin_ctz(row->types)),
                   graph_view_name(view, node).chars, explain_handle(explanation, &view->record).chars);
        return explain_hint(explanation, "ask cudaGraphNodeGetType first; cudaGraphGetNodes lists nodes of every type");
    }
    return false;
}

static bool explain_absent(const struct handle_record *executable, const struct graph_view *view, void *node,
                           struct explanation *explanation) {
    lock_acquire();
    const struct graph *graph = graphs_get((void *)executable->value);
    size_t count = graph ? graph->node_count : SIZE_MAX;
    lock_release();
    bool is_of_source = view->record.value == executable->parent && view->record.serial < executable->serial;
    if (!executable->parent) return false;
    if (is_of_source && graph_view_index(view, node) < count) return false;
    struct phrase made = explain_handle(explanation, executable);
    if (is_of_source) {
        explanation->likelihood = "likely";
        explain_as(explanation, CAUSE_WRONG_NODE, "%s is newer than %s, which has only the %zu before it",
                   graph_view_name(view, node).chars, made.chars, count);
        return explain_hint(explanation, "instantiate the graph again after adding nodes");
    }
    explain_as(explanation, CAUSE_WRONG_NODE, "the node is of %s, but %s was made from another",
               explain_handle(explanation, &view->record).chars, made.chars);
    return explain_hint(explanation, "pass the node of the graph that was instantiated, and keep that graph");
}

/* Says so if the graph has memory nodes. */
static bool explain_memory_nodes(const struct graph_view *view, const char *limit, const char *fix,
                                 struct explanation *explanation) {
    void *node = graph_view_find(view, MEMORY_NODES);
    if (!node) return false;
    explain_as(explanation, CAUSE_GRAPH_MEMORY, "%s has %s, and a graph that allocates or frees memory %s",
               explain_handle(explanation, &view->record).chars, graph_view_name(view, node).chars, limit);
    return explain_hint(explanation, "%s, or allocate outside the graph", fix);
}

bool explain_node(const struct failed_call *failed, struct explanation *explanation) {
    const struct arg *arg = failed_pointer(failed, "@(node|hNode)");
    struct graph_view view;
    struct handle_record executable;
    if (!arg) return false;
    void *node = (void *)arg->number;
    if (!node) {
        explain_as(explanation, CAUSE_BAD_HANDLE, "%s is null, and so no node", arg->name);
        return explain_hint(explanation, "pass a node that was added, or one from cudaGraphGetNodes");
    }
    if (!graph_view_open_around(node, &view)) return false;
    bool is_explained = explain_type(failed, &view, node, explanation) ||
                        (failed_handle(failed, "hGraphExec", HANDLE_EXECUTABLE, &executable) &&
                         explain_absent(&executable, &view, node, explanation)) ||
                        (failed_is(failed, "*DestroyNode") &&
                         explain_memory_nodes(&view, "cannot lose nodes", "build a new graph", explanation));
    graph_view_close(&view);
    return is_explained;
}

bool explain_node_parameters(const struct failed_call *failed, struct explanation *explanation) {
    struct set_node set;
    uintptr_t function;
    if (failed_is(failed, "*Memset*")) {
        if (!failed_read(failed, "*Params", &set, sizeof set) || set.element_size == 1 || set.element_size == 2 ||
            set.element_size == 4)
            return false;
        explain_as(explanation, CAUSE_BAD_VALUE, "elementSize is %u, but must be 1, 2 or 4", set.element_size);
        return explain_hint(explanation, "set wider elements as several of 4 bytes, and raise the width to match");
    }
    bool may_name_kernel = !failed->is_runtime && strstr(failed->name, "Kernel");
    if (may_name_kernel || !failed_read(failed, "*Params", &function, sizeof function) || function) return false;
    explain_as(explanation, CAUSE_NULL_POINTER, "the node's function is a null pointer");
    return explain_hint(explanation, "set %s in its parameters", strstr(failed->name, "Host") ? "fn" : "func");
}

static bool is_made_from(const struct handle_record *executable, const void *data) {
    const struct handle_record *graph = data;
    return !executable->destroyed.call && executable->parent == graph->value && executable->serial > graph->serial;
}

static bool explain_instance(const struct failed_call *failed, const struct graph_view *view,
                             struct explanation *explanation) {
    uint64_t flags = failed_word(failed, "flags");
    struct handle_record earlier;
    failed_read(failed, "instantiateParams", &flags, sizeof flags);
    if (flags & INSTANTIATE_FOR_DEVICE_LAUNCH && flags & INSTANTIATE_AUTO_FREE) {
        explain_as(explanation, CAUSE_BAD_FLAGS, "the flags DeviceLaunch and AutoFreeOnLaunch exclude each other");
        return explain_hint(explanation, "leave one out; a graph that a kernel launches cannot allocate");
    }
    unsigned on_host = MEMORY_NODES | TYPE(HOST) | TYPE(EVENT_WAIT) | TYPE(EVENT_RECORD) | TYPE(EMPTY);
    void *node = flags & INSTANTIATE_FOR_DEVICE_LAUNCH ? graph_view_find(view, on_host) : NULL;
    if (node) {
        explain_as(explanation, CAUSE_WRONG_NODE,
                   "a graph for DeviceLaunch can have only kernel, memcpy, memset and child graph nodes, but %s has %s",
                   explain_handle(explanation, &view->record).chars, graph_view_name(view, node).chars);
        return explain_hint(explanation, "take that node out, or launch the graph from the host");
    }
    if (!handles_search(HANDLE_EXECUTABLE, is_made_from, &view->record, &earlier) ||
        !explain_memory_nodes(view, "can have only one executable graph at a time", "destroy the earlier one first",
                              explanation))
        return false;
    explain_handle(explanation, &earlier);
    return true;
}

bool explain_graph_use(const struct failed_call *failed, struct explanation *explanation) {
    struct graph_view view;
    bool is_child = failed_is(failed, "*Child*");
    if (!graph_view_open(failed_word(failed, is_child ? "childGraph" : "@(graph|hGraph|originalGraph)"), &view))
        return false;
    const char *limit = is_child                      ? "cannot be copied into another"
                        : failed_is(failed, "*Clone") ? "cannot be cloned"
                                                      : "cannot lose edges";
    bool is_explained = failed_is(failed, "*Instantiate*")
                            ? explain_instance(failed, &view, explanation)
                            : explain_memory_nodes(&view, limit, "build or capture the work again", explanation);
    graph_view_close(&view);
    return is_explained;
}

bool explain_relaunch(const struct failed_call *failed, struct explanation *explanation) {
    struct handle_record executable;
    struct graph_view view;
    if (!failed_handle(failed, "@(graphExec|hGraph)", HANDLE_EXECUTABLE, &executable) ||
        executable.flags & INSTANTIATE_AUTO_FREE || !graph_view_open(executable.parent, &view))
        return false;
    long unfreed = 0;
    for (size_t i = 0; view.record.serial < executable.serial && i < view.count; i++) {
        int type = graph_nodes_type(view.nodes[i]);
        unfreed += (type == NODE_ALLOCATE) - (type == NODE_FREE);
    }
    graph_view_close(&view);
    if (unfreed <= 0) return false;
    explanation->likelihood = "likely";
    explain_as(explanation, CAUSE_GRAPH_MEMORY,
               "%s allocates memory that it does not free, and cannot run again while that is allocated",
               explain_handle(explanation, &executable).chars);
    return explain_hint(explanation, "free the memory in the graph or between its launches, or instantiate it with %s",
                        failed_spelling(failed, "cudaGraphInstantiateFlagAutoFreeOnLaunch",
                                        "CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH"));
}

bool explain_update(const struct failed_call *failed, struct explanation *explanation) {
    /* By CUgraphExecUpdateResult. */
    static const char *const reasons[] = {
        [2] = "the graphs differ in their nodes or in their dependencies",
        "a node has another type than before",
        "a node's kernel has changed in a way that cannot be updated",
        "a node's parameters have changed in a way that cannot be updated",
        "something about a node cannot be updated",
        "a node's kernel has changed in a way that cannot be updated",
        "a node's attributes have changed in a way that cannot be updated",
    };
    struct graph_update_result result;
    struct graph_view view;
    if (!failed_read(failed, "resultInfo", &result, sizeof result) || (size_t)result.result >= COUNT_OF(reasons) ||
        !reasons[result.result])
        return false;
    struct phrase where = phrase("%s", "");
    if (graph_view_open(failed_word(failed, "hGraph"), &view)) {
        if (graph_view_index(&view, result.node) < view.count)
            where = phrase(", at %s", graph_view_name(&view, result.node).chars);
        graph_view_close(&view);
    }
    explain_as(explanation, CAUSE_WRONG_NODE, "%s%s", reasons[result.result], where.chars);
    return explain_hint(explanation, "instantiate the new graph");
}
