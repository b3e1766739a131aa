/* Dependencies that a graph cannot have. */
#include <stdlib.h>

#include "diagnose/explainers.h"
#include "diagnose/graph_view.h"
#include "process/peek.h"
#include "state/graph.h"
#include "util/map.h"

enum { LIST_READ = 1024 };

struct edges {
    void **from, **to; /* free the first */
    size_t count;
};

static bool read_edges(const struct graph_view *view, struct edges *edges) {
    void *graph = (void *)view->record.value;
    *edges = (struct edges){0};
    if (graph_nodes_edges(graph, NULL, NULL, NULL, &edges->count) != CODE_SUCCESS) return false;
    edges->from = calloc(3 * edges->count + 1, sizeof(void *));
    if (!edges->from) return false;
    edges->to = edges->from + edges->count;
    return !edges->count || graph_nodes_edges(graph, edges->from, edges->to, (uint64_t *)(edges->to + edges->count),
                                              &edges->count) == CODE_SUCCESS;
}

static void *item(const struct arg *list, size_t index) {
    return (void *)peek_word(list->number + index * sizeof(void *));
}

static bool explain_stranger(const struct graph_view *view, const struct arg *list, size_t index,
                             struct explanation *explanation) {
    void *node = item(list, index);
    if (!list->number) {
        explain_as(explanation, CAUSE_NULL_POINTER, "%s is a null pointer, but numDependencies is not 0", list->name);
        return explain_hint(explanation, "pass an array of that many nodes, or 0 for a node that depends on nothing");
    }
    if (graph_view_index(view, node) < view->count) return false;
    struct graph_view home;
    bool has_home = node && graph_view_open_around(node, &home);
    struct phrase own = explain_handle(explanation, &view->record);
    explain_as(explanation, CAUSE_BAD_DEPENDENCY, "%s[%zu] is %s %s", list->name, index,
               has_home ? phrase("a node of %s, and not of", explain_handle(explanation, &home.record).chars).chars
               : node   ? "no node of"
                        : "null, and so no node of",
               own.chars);
    if (has_home) graph_view_close(&home);
    return explain_hint(explanation, "%s",
                        has_home ? "a dependency stays within one graph; for a clone, look the node up with "
                                   "cudaGraphNodeFindInClone"
                                 : "add each node before those that depend on it, and check numDependencies");
}

static bool explain_list(const struct graph_view *view, const struct arg *list, size_t count,
                         struct explanation *explanation) {
    struct map seen = {0};
    bool is_explained = false;
    for (size_t i = 0; !is_explained && i < count; i++) {
        void *node = item(list, i);
        is_explained = explain_stranger(view, list, i, explanation);
        if (is_explained || map_count_up(&seen, (uintptr_t)node) < 2) continue;
        explain_as(explanation, CAUSE_BAD_DEPENDENCY, "%s[%zu] lists %s a second time", list->name, i,
                   graph_view_name(view, node).chars);
        is_explained = explain_hint(explanation, "list each node once");
    }
    map_clear(&seen);
    return is_explained;
}

static bool has_edge(const struct edges *edges, const void *from, const void *to) {
    for (size_t i = 0; i < edges->count; i++) {
        if (edges->from[i] == from && edges->to[i] == to) return true;
    }
    return false;
}

/* A call that fails may have dealt with the pairs before the one that it refused, so only a lone one is sure. */
static bool explain_pairs(const struct failed_call *failed, const struct graph_view *view, const struct edges *edges,
                          size_t count, struct explanation *explanation) {
    const struct arg *from = failed_pointer(failed, "from");
    const struct arg *to = failed_pointer(failed, "to");
    bool adds = strstr(failed->name, "Add");
    for (size_t i = 0; i < count; i++) {
        if (explain_stranger(view, from, i, explanation) || explain_stranger(view, to, i, explanation)) return true;
        if (item(from, i) != item(to, i)) continue;
        explain_as(explanation, CAUSE_BAD_DEPENDENCY, "from[%zu] and to[%zu] are both %s", i, i,
                   graph_view_name(view, item(to, i)).chars);
        return explain_hint(explanation, "a node cannot depend on itself");
    }
    for (size_t i = count; i-- > 0;) {
        if (has_edge(edges, item(from, i), item(to, i)) != adds) continue;
        if (count > 1) explanation->likelihood = "likely";
        explain_as(explanation, CAUSE_BAD_DEPENDENCY, "to[%zu], %s, %s on from[%zu], %s", i,
                   graph_view_name(view, item(to, i)).chars, adds ? "already depends" : "does not depend", i,
                   graph_view_name(view, item(from, i)).chars);
        return explain_hint(explanation, "%s",
                            adds ? "add each dependency once; those that a node was added with count"
                                 : "remove only what cudaGraphGetEdges lists; from is the node that runs first");
    }
    return false;
}

bool explain_dependencies(const struct failed_call *failed, struct explanation *explanation) {
    struct graph_view view;
    struct edges edges = {0};
    size_t count = min_u64(failed_word(failed, "numDependencies"), LIST_READ);
    if (!count || !graph_view_open(failed_word(failed, "@(graph|hGraph)"), &view)) return false;
    const struct arg *list = failed_pointer(failed, "@(pDependencies|dependencies)");
    bool is_explained = list ? explain_list(&view, list, count, explanation)
                             : read_edges(&view, &edges) && explain_pairs(failed, &view, &edges, count, explanation);
    free(edges.from);
    graph_view_close(&view);
    return is_explained;
}

struct vertex {
    size_t first_edge; /* that leaves it and is yet to be followed, plus 1; or 0 */
    struct vertex *parent;
    enum { UNSEEN, ON_PATH, DONE } state;
};

/* A search in depth. Returns an edge that closes a cycle, or the count. `next` links the edges that leave one node. */
static size_t search_for_cycle(const struct edges *edges, const struct map *vertices, const size_t *next) {
    for (size_t root = 0; root < edges->count; root++) {
        struct vertex *at = map_get(vertices, (uintptr_t)edges->from[root]);
        while (at && at->state != DONE) {
            at->state = at->first_edge ? ON_PATH : DONE;
            if (!at->first_edge) {
                at = at->parent;
                continue;
            }
            size_t edge = at->first_edge - 1;
            at->first_edge = next[edge];
            struct vertex *target = map_get(vertices, (uintptr_t)edges->to[edge]);
            if (target && target->state == ON_PATH) return edge;
            if (!target || target->state == DONE) continue;
            target->parent = at;
            at = target;
        }
    }
    return edges->count;
}

static size_t find_cycle(const struct edges *edges) {
    struct map by_node = {0};
    struct vertex *vertices = calloc(edges->count + 1, sizeof *vertices);
    size_t *next = calloc(edges->count + 1, sizeof *next);
    bool has_room = vertices && next;
    for (size_t i = 0; has_room && i < edges->count; i++) {
        struct vertex *vertex = map_get(&by_node, (uintptr_t)edges->from[i]);
        if (!vertex) has_room = map_put(&by_node, (uintptr_t)edges->from[i], vertex = &vertices[i]);
        next[i] = vertex->first_edge;
        vertex->first_edge = i + 1;
    }
    size_t edge = has_room ? search_for_cycle(edges, &by_node, next) : edges->count;
    map_clear(&by_node);
    free(vertices);
    free(next);
    return edge;
}

bool explain_cycle(const struct failed_call *failed, struct explanation *explanation) {
    struct graph_view view;
    struct edges edges;
    if (!graph_view_open(failed_word(failed, "@(graph|hGraph)"), &view)) return false;
    size_t edge = read_edges(&view, &edges) ? find_cycle(&edges) : edges.count;
    if (edge < edges.count) {
        explain_as(explanation, CAUSE_BAD_DEPENDENCY, "%s has a cycle: %s depends on %s, which cannot run before it",
                   explain_handle(explanation, &view.record).chars, graph_view_name(&view, edges.to[edge]).chars,
                   graph_view_name(&view, edges.from[edge]).chars);
        explain_hint(
            explanation,
            "remove a dependency of the cycle; to repeat work, launch the graph again or use a conditional node");
    }
    free(edges.from);
    graph_view_close(&view);
    return edge < edges.count;
}
