#include "state/graph_marks.h"

#include <stdlib.h>

#include "process/driver.h"
#include "state/graph.h"
#include "state/marks.h"
#include "util/map.h"
#include "util/scratch.h"

enum { NOT_STARTED, STARTED, ENDED };

/* All graphs write to the same marks, so these mean something only while one launch has had them to itself. */
static struct point lone_launch;

struct edges {
    void **from, **to;
    size_t count;
};

/* It fails for edges with data, which is as it should be: no mark may come between programmatically dependent nodes. */
static bool read_edges(void *source, struct edges *edges) {
    if (DRIVER(cuGraphGetEdges, source, NULL, NULL, &edges->count) != CODE_SUCCESS) return false;
    edges->from = calloc(2 * edges->count + 1, sizeof *edges->from);
    if (!edges->from) return false;
    edges->to = edges->from + edges->count;
    return edges->count == 0 || DRIVER(cuGraphGetEdges, source, edges->from, edges->to, &edges->count) == CODE_SUCCESS;
}

static bool add_mark(const struct graph_marks *marks, void *source, size_t index, int state, void *const *after) {
    uint64_t address = marks->owner->page_address + offsetof(struct mark_page, nodes) + index * sizeof(uint32_t);
    struct memory_operation write = {.type = MEMORY_OPERATION_WRITE_32, .address = address, .value = state};
    struct memory_operation_node params = {.context = contexts_current(), .count = 1, .operations = &write};
    void **node = &marks->added[2 * index + (state == ENDED)];
    return DRIVER(cuGraphAddBatchMemOpNode, node, source, after, after != NULL, &params) == CODE_SUCCESS;
}

static bool add_marks(const struct graph_marks *marks, void *source, const struct edges *edges, struct graph *graph) {
    void **nodes = marks->nodes;
    struct map pairs = {0};
    bool added = true;
    for (size_t i = 0; added && i < marks->node_count; i++) {
        added = add_mark(marks, source, i, STARTED, NULL) && add_mark(marks, source, i, ENDED, &nodes[i]) &&
                DRIVER(cuGraphAddDependencies, source, &marks->added[2 * i], &nodes[i], 1) == CODE_SUCCESS &&
                map_put(&pairs, (uintptr_t)nodes[i], &marks->added[2 * i]);
    }
    if (graph) graph_reserve_edges(graph, edges->count);
    for (size_t i = 0; added && i < edges->count; i++) {
        void **from = map_get(&pairs, (uintptr_t)edges->from[i]);
        void **to = map_get(&pairs, (uintptr_t)edges->to[i]);
        added = from && to && DRIVER(cuGraphAddDependencies, source, &from[1], &to[0], 1) == CODE_SUCCESS;
        if (added && graph && graph->edges)
            graph->edges[i] =
                (struct graph_edge){(uint32_t)(from - marks->added) / 2, (uint32_t)(to - marks->added) / 2};
    }
    map_clear(&pairs);
    return added;
}

struct graph_marks graph_marks_add(void *source, struct graph *graph) {
    struct context *context = contexts_find(contexts_current());
    struct graph_marks marks = {.owner = context ? marks_prepare(context) : NULL};
    struct edges edges = {0};
    if (marks.owner) marks.nodes = graph_nodes_list(source, &marks.node_count);
    if (marks.nodes && marks.node_count <= NODE_MARKS_MAX)
        marks.added = calloc(2 * marks.node_count + 1, sizeof(void *));
    if (!marks.nodes || !marks.added || !read_edges(source, &edges) || !add_marks(&marks, source, &edges, graph)) {
        graph_marks_remove(&marks);
        marks.owner = NULL;
    }
    free(edges.from);
    return marks;
}

void graph_marks_remove(struct graph_marks *marks) {
    for (size_t i = 2 * marks->node_count; marks->added && i-- > 0;) {
        if (marks->added[i]) DRIVER(cuGraphDestroyNode, marks->added[i]);
    }
    free(marks->added);
    free(marks->nodes);
    marks->added = marks->nodes = NULL;
}

void graph_marks_hide(const struct graph_marks *marks, void **node) {
    for (size_t i = 0; node && marks->added && i < 2 * marks->node_count; i++) {
        if (*node == marks->added[i]) *node = marks->nodes[i / 2];
    }
}

void graph_marks_before_launch(const struct graph *graph, struct stream *stream, uint64_t position) {
    if (graph && !graph->marked_in) return;
    bool is_alone = true;
    FOR_EACH_STREAM(other) is_alone &= other->graphs_end <= other->history.finished;
    if (stream) stream->graphs_end = position + 1;
    lone_launch = (struct point){0};
    if (!graph || !stream || !is_alone) return;
    lone_launch = (struct point){&stream->history, position};
    for (size_t i = 0; i < graph->marked_nodes; i++) {
        atomic_store_explicit(&graph->marked_in->page->nodes[i], NOT_STARTED, memory_order_relaxed);
    }
}

/* The edges into each node, as lists. An edge's number is one more than its index, and 0 ends a list. */
struct ancestry {
    const struct graph_edge *edges;
    uint32_t *first_edge, *next_edge;
    uint32_t *stack, *reached_from;
};

/* Finds the nodes that have ended and that the running one does not depend on. */
static void find_parallel(const struct ancestry *ancestry, const struct graph *graph, uint32_t running,
                          enum node_state *states) {
    size_t depth = 0;
    ancestry->stack[depth++] = running;
    while (depth > 0) {
        for (uint32_t edge = ancestry->first_edge[ancestry->stack[--depth]]; edge;
             edge = ancestry->next_edge[edge - 1]) {
            uint32_t from = ancestry->edges[edge - 1].from;
            if (ancestry->reached_from[from] == running + 1) continue;
            ancestry->reached_from[from] = running + 1;
            ancestry->stack[depth++] = from;
        }
    }
    for (size_t i = 0; i < graph->marked_nodes; i++) {
        if (graph->marked_in->page->nodes[i] == ENDED && ancestry->reached_from[i] != running + 1)
            states[i] = NODE_ENDED_BESIDE;
    }
}

const enum node_state *graph_marks_read(const struct graph *graph, const struct stream *stream, uint64_t position) {
    if (!graph->marked_in || lone_launch.history != &stream->history || lone_launch.position != position) return NULL;
    size_t count = graph->marked_nodes;
    enum node_state *states = scratch_alloc(count * sizeof *states);
    uint32_t *words = scratch_alloc((3 * count + graph->edge_count) * sizeof *words);
    if (!states || !words) return NULL;
    struct ancestry ancestry = {graph->edges, words, words + 3 * count, words + count, words + 2 * count};
    for (uint32_t i = 0; i < graph->edge_count; i++) {
        ancestry.next_edge[i] = ancestry.first_edge[graph->edges[i].to];
        ancestry.first_edge[graph->edges[i].to] = i + 1;
    }
    for (uint32_t i = 0; i < count; i++) {
        if (graph->marked_in->page->nodes[i] != STARTED) continue;
        states[i] = NODE_IS_RUNNING;
        find_parallel(&ancestry, graph, i, states);
    }
    return states;
}
