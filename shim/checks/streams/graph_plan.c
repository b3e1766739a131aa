#include "checks/streams/graph_plan.h"

#include <stdlib.h>

#include "api/copy_abi.h"
#include "checks/streams/conventions.h"
#include "checks/streams/transfer_calls.h"
#include "process/coverage.h"
#include "process/driver.h"
#include "state/graph.h"
#include "state/graph_sites.h"
#include "util/arena.h"

static const char UNREADABLE[] = "the driver does not list it";

static void set_claims(struct plan_node *node, const struct claim *claims, size_t count) {
    free(node->claims);
    node->claims = count ? malloc(count * sizeof *claims) : NULL;
    node->claim_count = node->claims ? count : 0;
    if (node->claims) memcpy(node->claims, claims, count * sizeof *claims);
}

void graph_plan_set_kernel(struct plan_node *node, const struct kernel_node *params) {
    struct claim *claims = malloc(CONVENTION_CLAIMS_MAX * sizeof *claims);
    node->kernel = kernels_get(params->function ? params->function : params->kernel);
    node->shape = params->shape;
    bool is_users = claims && !kernel_is_ours(node->kernel);
    set_claims(node, claims,
               is_users ? conventions_claims(node->kernel, params->arguments, params->extra, node->site, claims) : 0);
    free(claims);
}

void graph_plan_set_transfer(struct plan_node *node, const struct transfer *transfer) {
    struct claim claims[2];
    set_claims(node, claims, transfer ? transfer_calls_claims(transfer, claims) : 0);
}

void graph_plan_set_words(struct plan_node *node, const struct memory_operation_node *params) {
    struct claim *claims = calloc(params->count + 1, sizeof *claims);
    size_t count = 0;
    for (size_t i = 0; claims && i < params->count; i++) {
        struct allocation found;
        bool is_word = transfer_calls_word_claim(&params->operations[i], &claims[count]);
        count += is_word && (claims[count].touch == TOUCH_POLL || allocations_find(claims[count].region.start, &found));
    }
    set_claims(node, claims, count);
    free(claims);
}

static void read_node(struct plan_node *node) {
    union {
        struct kernel_node kernel;
        struct driver_copy_3d copy;
        struct set_node set;
        struct memory_operation_node words;
    } params;
    struct transfer transfer;
    memset(&params, 0, sizeof params);
    if (node->type == NODE_KERNEL && !DRIVER(cuGraphKernelNodeGetParams_v2, node->handle, &params.kernel))
        graph_plan_set_kernel(node, &params.kernel);
    bool is_transfer = (node->type == NODE_COPY && !DRIVER(cuGraphMemcpyNodeGetParams, node->handle, &params)) ||
                       (node->type == NODE_MEMSET && !DRIVER(cuGraphMemsetNodeGetParams, node->handle, &params));
    if (is_transfer && transfer_of_node(&params, node->type == NODE_COPY, &transfer))
        graph_plan_set_transfer(node, &transfer);
    if (node->type == NODE_MEMORY_OPERATION && !DRIVER(cuGraphBatchMemOpNodeGetParams, node->handle, &params.words))
        graph_plan_set_words(node, &params.words);
    if (node->type == NODE_EVENT_RECORD) DRIVER(cuGraphEventRecordNodeGetEvent, node->handle, &node->event);
    if (node->type == NODE_EVENT_WAIT) DRIVER(cuGraphEventWaitNodeGetEvent, node->handle, &node->event);
}

/* For each branch, how far into the plan the nodes go that one waits for, directly or not, with itself. */
struct ancestry {
    uint32_t ends[BRANCHES_MAX];
};

struct reading {
    struct arena arena;
    void *root;
    struct plan plan;
    struct ancestry *ancestries; /* by node */
    size_t ancestry_count;
    struct ancestry all;
};

struct indices {
    uint32_t *items;
    size_t count;
};

struct vertex {
    void *handle;
    struct indices after;   /* in the plan, of those that it waits for and that are there */
    struct indices waiters; /* among the vertices */
    size_t unplaced;        /* how many of those that it waits for are not in the plan yet */
};

static void push(struct arena *arena, struct indices *indices, size_t index) {
    *ARENA_PUSH(arena, indices->items, indices->count) = (uint32_t)index;
}

/* A node goes on in a branch whose last node it waits for. More branches than there is room for share one, which only
 * hides races between them. */
static size_t branch_after(struct reading *reading, const struct ancestry *ancestry) {
    struct plan *plan = &reading->plan;
    for (size_t branch = 0; branch < plan->branch_count; branch++) {
        if (ancestry->ends[branch] == reading->all.ends[branch]) return branch;
    }
    if (plan->branch_count < BRANCHES_MAX) return plan->branch_count++;
    coverage_add_gap("more than 64 can run at once", "races between some branches of a graph");
    return plan->count % BRANCHES_MAX;
}

static size_t place(struct reading *reading, struct plan_node node, const struct indices *after) {
    struct plan *plan = &reading->plan;
    struct ancestry ancestry = {{0}};
    for (size_t i = 0; i < after->count; i++) {
        const uint32_t *ends = reading->ancestries[after->items[i]].ends;
        for (size_t k = 0; k < plan->branch_count; k++) ancestry.ends[k] = (uint32_t)max_u64(ancestry.ends[k], ends[k]);
    }
    node.branch = branch_after(reading, &ancestry);
    node.first_edge = plan->edge_count;
    node.edge_count = after->count;
    for (size_t i = 0; i < after->count; i++)
        *ARENA_PUSH(&reading->arena, plan->edges, plan->edge_count) = after->items[i];
    reading->all.ends[node.branch] = ancestry.ends[node.branch] = (uint32_t)plan->count + 1;
    *ARENA_PUSH(&reading->arena, reading->ancestries, reading->ancestry_count) = ancestry;
    *ARENA_PUSH(&reading->arena, plan->nodes, plan->count) = node;
    return plan->count - 1;
}

static int by_handle(const void *a, const void *b) {
    const struct vertex *const *vertices[] = {a, b};
    return ((*vertices[0])->handle > (*vertices[1])->handle) - ((*vertices[0])->handle < (*vertices[1])->handle);
}

static struct vertex *vertex_of(struct arena *arena, struct vertex **sorted, size_t count, void *handle) {
    const struct vertex *wanted = &(struct vertex){.handle = handle};
    struct vertex **found =
        (struct vertex **)bsearch((const void *)&wanted, (void *)sorted, count, sizeof(void *), by_handle);
    if (!found) arena_fail(arena, UNREADABLE);
    return *found;
}

static struct vertex *read_vertices(struct arena *arena, void *graph, size_t *count) {
    size_t edge_count = 0;
    if (DRIVER(cuGraphGetNodes, graph, NULL, count) || graph_nodes_edges(graph, NULL, NULL, NULL, &edge_count))
        arena_fail(arena, UNREADABLE);
    void **handles = arena_alloc(arena, *count + 1, sizeof(void *));
    void **from = arena_alloc(arena, edge_count + 1, sizeof(void *));
    void **to = arena_alloc(arena, edge_count + 1, sizeof(void *));
    if ((*count && DRIVER(cuGraphGetNodes, graph, handles, count)) ||
        (edge_count &&
         graph_nodes_edges(graph, from, to, arena_alloc(arena, edge_count, sizeof(uint64_t)), &edge_count)))
        arena_fail(arena, UNREADABLE);
    struct vertex *vertices = arena_alloc(arena, *count + 1, sizeof *vertices);
    struct vertex **sorted = arena_alloc(arena, *count + 1, sizeof(void *));
    for (size_t i = 0; i < *count; i++) (sorted[i] = &vertices[i])->handle = handles[i];
    qsort((void *)sorted, *count, sizeof(void *), by_handle);
    for (size_t i = 0; i < edge_count; i++) {
        struct vertex *waiter = vertex_of(arena, sorted, *count, to[i]);
        push(arena, &vertex_of(arena, sorted, *count, from[i])->waiters, (size_t)(waiter - vertices));
        waiter->unplaced++;
    }
    return vertices;
}

/* The nodes come in the order in which they were made, as far as their edges allow. `ends` gets the last ones. */
static void add_graph(struct reading *reading, void *graph, void *holder, const struct indices *entry,
                      struct indices *ends) {
    struct arena *arena = &reading->arena;
    size_t count = 0;
    struct vertex *vertices = read_vertices(arena, graph, &count);
    struct indices ready = {0};
    for (size_t next = 0, taken = 0; taken < ready.count || next < count;) {
        if (taken == ready.count && vertices[next++].unplaced) continue;
        struct vertex *vertex = &vertices[taken < ready.count ? ready.items[taken++] : next - 1];
        struct plan_node node = {vertex->handle,
                                 vertex->handle,
                                 holder,
                                 graph_nodes_type(vertex->handle),
                                 .version = history_tick(),
                                 .site = graph_sites_get(reading->root, vertex->handle).site};
        const struct indices *after = vertex->after.count ? &vertex->after : entry;
        struct indices inner = {0};
        if (node.type == NODE_CHILD_GRAPH)
            add_graph(reading, graph_nodes_child(node.handle), holder ? holder : node.handle, after, &inner);
        size_t index = place(reading, node, inner.count ? &inner : after);
        if (!vertex->waiters.count) push(arena, ends, index);
        for (size_t i = 0; i < vertex->waiters.count; i++) {
            size_t waiter = vertex->waiters.items[i];
            push(arena, &vertices[waiter].after, index);
            if (--vertices[waiter].unplaced == 0 && waiter < next) push(arena, &ready, waiter);
        }
    }
}

static void read_root(void *data) {
    struct reading *reading = data;
    add_graph(reading, reading->root, NULL, &(struct indices){0}, &(struct indices){0});
}

static void *copy_of(const void *items, size_t size) {
    void *copy = calloc(size + 1, 1);
    return copy && size ? memcpy(copy, items, size) : copy;
}

struct plan *graph_plan_read(void *graph) {
    struct reading *reading = calloc(1, sizeof *reading);
    if (!reading) return NULL;
    reading->root = graph;
    struct plan *plan = arena_try(&reading->arena, read_root, reading) ? NULL : copy_of(&reading->plan, sizeof *plan);
    if (plan) {
        plan->nodes = copy_of(plan->nodes, plan->count * sizeof *plan->nodes);
        plan->edges = copy_of(plan->edges, plan->edge_count * sizeof *plan->edges);
    }
    arena_free(&reading->arena);
    free(reading);
    if (plan && (!plan->nodes || !plan->edges)) {
        plan->count = 0;
        graph_plan_free(plan);
        return NULL;
    }
    for (size_t i = 0; plan && i < plan->count; i++) read_node(&plan->nodes[i]);
    return plan;
}

void graph_plan_free(struct plan *plan) {
    if (!plan) return;
    for (size_t i = 0; i < plan->count; i++) free(plan->nodes[i].claims);
    free(plan->nodes);
    free(plan->edges);
    free(plan);
}
