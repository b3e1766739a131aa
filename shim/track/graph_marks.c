#include "track/graph_marks.h"

#include <stdlib.h>

#include "core/driver.h"
#include "core/map.h"
#include "track/graph_nodes.h"
#include "track/marks.h"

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

static bool add_marks(const struct graph_marks *marks, void *source, const struct edges *edges) {
    void **nodes = marks->nodes;
    struct map pairs = {0};
    bool added = true;
    for (size_t i = 0; added && i < marks->node_count; i++) {
        added = add_mark(marks, source, i, STARTED, NULL) && add_mark(marks, source, i, ENDED, &nodes[i]) &&
                DRIVER(cuGraphAddDependencies, source, &marks->added[2 * i], &nodes[i], 1) == CODE_SUCCESS &&
                map_put(&pairs, (uintptr_t)nodes[i], &marks->added[2 * i]);
    }
    for (size_t i = 0; added && i < edges->count; i++) {
        void **from = map_get(&pairs, (uintptr_t)edges->from[i]);
        void **to = map_get(&pairs, (uintptr_t)edges->to[i]);
        added = from && to && DRIVER(cuGraphAddDependencies, source, &from[1], &to[0], 1) == CODE_SUCCESS;
    }
    map_clear(&pairs);
    return added;
}

struct graph_marks graph_marks_add(void *source) {
    struct context *context = contexts_find(contexts_current());
    struct graph_marks marks = {.owner = context ? marks_prepare(context) : NULL};
    struct edges edges = {0};
    if (marks.owner) marks.nodes = graph_nodes_list(source, &marks.node_count);
    if (marks.nodes && marks.node_count <= NODE_MARKS_MAX)
        marks.added = calloc(2 * marks.node_count + 1, sizeof(void *));
    if (!marks.nodes || !marks.added || !read_edges(source, &edges) || !add_marks(&marks, source, &edges)) {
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

bool graph_marks_may_run(const struct graph *graph, const struct graph_item *item, const struct stream *stream,
                         uint64_t position) {
    bool is_marked = graph->marked_in && lone_launch.history == &stream->history && lone_launch.position == position;
    return !is_marked || graph->marked_in->page->nodes[item->index] == STARTED;
}
