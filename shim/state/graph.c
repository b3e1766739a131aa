#include "state/graph.h"

#include <stdlib.h>

#include "process/budget.h"
#include "process/coverage.h"
#include "process/driver.h"
#include "state/graph_sites.h"
#include "state/modules.h"

void **graph_nodes_list(void *graph, size_t *count) {
    *count = 0;
    if (!graph || DRIVER(cuGraphGetNodes, graph, NULL, count) != CODE_SUCCESS) return NULL;
    void **nodes = calloc(*count + 1, sizeof *nodes);
    if (!nodes || *count == 0 || DRIVER(cuGraphGetNodes, graph, nodes, count) == CODE_SUCCESS) return nodes;
    free(nodes);
    return NULL;
}

int graph_nodes_edges(void *graph, void **from, void **to, uint64_t *data, size_t *count) {
    int code = DRIVER(cuGraphGetEdges_v2, graph, from, to, data, count);
    return code == CODE_NOT_SUPPORTED ? DRIVER(cuGraphGetEdges, graph, from, to, count) : code;
}

int graph_nodes_type(void *node) {
    int type = NODE_UNKNOWN;
    return DRIVER(cuGraphNodeGetType, node, &type) == CODE_SUCCESS ? type : NODE_UNKNOWN;
}

void *graph_nodes_child(void *node) {
    void *child = NULL;
    if (graph_nodes_type(node) == NODE_CHILD_GRAPH) DRIVER(cuGraphChildGraphNodeGetGraph, node, &child);
    return child;
}

static void free_arguments(struct graph_item *item) {
    budget_free(BUDGET_GRAPH_ARGUMENTS, item->arguments, item->work.argument_size);
    item->arguments = NULL;
}

static char *keep_arguments(const char *arguments, size_t size) {
    char *kept = arguments && size ? budget_alloc(BUDGET_GRAPH_ARGUMENTS, size) : NULL;
    return kept ? memcpy(kept, arguments, size) : NULL;
}

static bool reserve(struct graph *graph, size_t capacity) {
    if (capacity <= graph->capacity) return true;
    struct graph_item *items = budget_alloc(BUDGET_GRAPHS, capacity * sizeof *items);
    if (!items) return false;
    if (graph->items) memcpy(items, graph->items, graph->count * sizeof *items);
    budget_free(BUDGET_GRAPHS, graph->items, graph->capacity * sizeof *items);
    graph->items = items;
    graph->capacity = capacity;
    return true;
}

/* It takes the item's arguments. */
static void add_item(struct graph *graph, struct graph_item item) {
    if (graph->count < graph->capacity || reserve(graph, graph->count + graph->count / 2 + 1)) {
        graph->items[graph->count++] = item;
        return;
    }
    free_arguments(&item);
    coverage_add_loss(1, "the memory for graphs is full", "the kernels of some graphs");
    graph->is_incomplete = true;
}

static void add_kernel(struct graph *graph, struct graph_item item, const struct kernel_node *params) {
    char arguments[ARGUMENT_BYTES_MAX];
    item.work.kind = WORK_KERNEL;
    item.work.kernel = kernels_get(params->function ? params->function : params->kernel);
    if (kernel_is_ours(item.work.kernel)) return;
    item.work.is_unmeasured = !kernels_is_measured(params->function ? params->function : params->kernel);
    if (item.work.is_unmeasured && item.work.kernel && !item.work.kernel->has_ptx && params->function)
        item.work.kernel->has_ptx =
            modules_have_ptx(params->kernel ? params->kernel : params->function, params->function);
    item.work.shape = params->shape;
    item.work.argument_size = kernel_copy_arguments(item.work.kernel, params->arguments, params->extra, arguments);
    item.arguments = keep_arguments(arguments, item.work.argument_size);
    add_item(graph, item);
}

static void add_nodes(struct graph *graph, void *root, void *source, const struct graph_item *parent);

static void add_node(struct graph *graph, void *root, void *node, struct graph_item item) {
    struct kernel_node params = {0};
    int type = graph_nodes_type(node);
    bool is_opaque = type == NODE_UNKNOWN || type == NODE_KERNEL || type >= NODE_CONDITIONAL;
    graph->node_count++;
    graph->repeats |= type == NODE_UNKNOWN || type >= NODE_CONDITIONAL;
    graph->records_events |= type == NODE_EVENT_RECORD;
    graph->refuses_marks |= type == NODE_ALLOCATE || type == NODE_FREE || type >= NODE_CONDITIONAL;
    if (type == NODE_KERNEL && DRIVER(cuGraphKernelNodeGetParams_v2, node, &params) == CODE_SUCCESS) {
        graph->refuses_marks |= params.context && params.context != contexts_current();
        item.work.site = graph_sites_get(root, node).site;
        add_kernel(graph, item, &params);
    } else if (type == NODE_CHILD_GRAPH) {
        item.is_in_child = true;
        add_nodes(graph, root, graph_nodes_child(node), &item);
    } else if (is_opaque || type == NODE_COPY || type == NODE_MEMSET || type == NODE_MEMORY_OPERATION) {
        item.work.kind = is_opaque ? WORK_GRAPH : WORK_COPY;
        add_item(graph, item);
    }
}

static void add_nodes(struct graph *graph, void *root, void *source, const struct graph_item *parent) {
    size_t count;
    void **nodes = graph_nodes_list(source, &count);
    graph->is_incomplete |= !nodes;
    if (!parent) reserve(graph, count);
    for (size_t i = 0; nodes && i < count; i++) {
        add_node(graph, root, nodes[i], parent ? *parent : (struct graph_item){.node = nodes[i], .index = i});
    }
    free(nodes);
}

struct graph *graph_read(void *source) {
    struct graph *graph = calloc(1, sizeof *graph);
    if (graph) add_nodes(graph, source, source, NULL);
    return graph;
}

struct graph *graph_read_kernel(const struct kernel_node *params, struct site site) {
    struct graph *graph = calloc(1, sizeof *graph);
    if (graph) add_kernel(graph, (struct graph_item){.work.site = site}, params);
    return graph;
}

void graph_reserve_edges(struct graph *graph, size_t count) {
    graph->edges = count ? budget_alloc(BUDGET_GRAPHS, count * sizeof *graph->edges) : NULL;
    graph->edge_count = graph->edges ? count : 0;
}

struct graph *graph_copy(const struct graph *graph) {
    struct graph *copy = malloc(sizeof *copy);
    if (!copy) return NULL;
    *copy = *graph;
    copy->items = NULL;
    copy->count = copy->capacity = 0;
    if (!reserve(copy, graph->count)) {
        free(copy);
        return NULL;
    }
    graph_reserve_edges(copy, graph->edge_count);
    if (copy->edges) memcpy(copy->edges, graph->edges, graph->edge_count * sizeof *graph->edges);
    for (size_t i = 0; i < graph->count; i++) {
        struct graph_item item = graph->items[i];
        item.arguments = keep_arguments(item.arguments, item.work.argument_size);
        add_item(copy, item);
    }
    return copy;
}

/* A node's items lie in a row, and programs mostly set nodes in their order. */
static size_t first_item_of(struct graph *graph, const void *node) {
    for (size_t tries = graph->count, at = graph->last_replaced; tries--; at = (at + 1) % graph->count) {
        if (graph->items[at].node == node) return graph->last_replaced = at;
    }
    return graph->count;
}

void graph_replace_node(struct graph *graph, void *node, struct graph *part, bool is_child) {
    size_t moved = 0;
    for (size_t at = first_item_of(graph, node); part && at < graph->count && graph->items[at].node == node; at++) {
        struct graph_item *item = &graph->items[at];
        if (item->is_in_child != is_child || moved == part->count) continue;
        free_arguments(item);
        item->work = part->items[moved].work;
        item->arguments = part->items[moved].arguments;
        part->items[moved++].arguments = NULL;
    }
    graph->is_incomplete |= !part || part->is_incomplete || moved < part->count;
}

void graph_free(struct graph *graph) {
    if (!graph) return;
    for (size_t i = 0; i < graph->count; i++) free_arguments(&graph->items[i]);
    budget_free(BUDGET_GRAPHS, graph->items, graph->capacity * sizeof *graph->items);
    budget_free(BUDGET_GRAPHS, graph->edges, graph->edge_count * sizeof *graph->edges);
    free(graph);
}
