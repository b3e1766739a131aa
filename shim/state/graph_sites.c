#include "state/graph_sites.h"

#include <stdlib.h>

#include "process/budget.h"
#include "process/coverage.h"
#include "process/driver.h"
#include "process/lock.h"
#include "state/graph.h"
#include "state/refusals.h"
#include "util/map.h"

struct node_site {
    struct node_site *next; /* of the same graph */
    void *graph, *node;
    struct node_origin origin;
};

enum { NODE_COST = sizeof(struct node_site) + MAP_BYTES_PER_KEY };

static struct map by_graph, by_node;

static struct node_site *new_node(void *graph, void *node) {
    if (!budget_take(BUDGET_GRAPH_SITES, NODE_COST)) return NULL;
    struct node_site *added = malloc(sizeof *added);
    if (added) *added = (struct node_site){map_get(&by_graph, (uintptr_t)graph), graph, node, {{0}, {0}}};
    if (added && map_put(&by_graph, (uintptr_t)graph, added)) {
        map_put(&by_node, (uintptr_t)node, added);
        return added;
    }
    free(added);
    budget_give_back(BUDGET_GRAPH_SITES, NODE_COST);
    return NULL;
}

/* The handle of a node that was destroyed can come back in another graph. */
static struct node_site *find(void *graph, void *node) {
    struct node_site *kept = map_get(&by_node, (uintptr_t)node);
    return kept && kept->graph == graph ? kept : NULL;
}

static void add(void *graph, void *node, struct node_origin origin) {
    lock_acquire();
    struct node_site *kept = find(graph, node);
    if (!kept) kept = new_node(graph, node);
    if (kept) kept->origin = origin;
    lock_release();
    if (!kept) coverage_add_loss(1, "the memory for graphs is full", "the lines that built some graphs");
}

struct node_origin graph_sites_get(void *graph, void *node) {
    lock_acquire();
    const struct node_site *kept = find(graph, node);
    struct node_origin origin = kept ? kept->origin : (struct node_origin){0};
    lock_release();
    return origin;
}

NOINLINE void graph_sites_add_captured(void *stream, struct site site) {
    int status = 0;
    void *graph = NULL;
    void *const *last_nodes = NULL;
    const void *edges = NULL;
    size_t count = 0;
    int code = DRIVER(cuStreamGetCaptureInfo_v3, stream, &status, NULL, &graph, &last_nodes, &edges, &count);
    if (code == CODE_SUCCESS && count == 1)
        add(graph, last_nodes[0], (struct node_origin){site, {history_tick(), captures_begun()}});
}

int graph_sites_on_add_node(struct call *call) {
    int code = call_real(call);
    if (code == CODE_SUCCESS)
        add(call_pointer(call, 1), *(void **)call_pointer(call, 0), (struct node_origin){.site = site_of(call, NULL)});
    if (code != CODE_SUCCESS) refusals_note_node(call);
    return code;
}

int graph_sites_on_set_node(struct call *call) {
    int code = call_real(call);
    if (code != CODE_SUCCESS) {
        refusals_note_node(call);
        return code;
    }
    struct site site = site_of(call, NULL);
    lock_acquire();
    struct node_site *kept = map_get(&by_node, call_word(call, 0));
    if (kept) kept->origin = (struct node_origin){.site = site};
    lock_release();
    return code;
}

/* A graph, and the outermost one that holds it, under which its sites are kept. */
struct place {
    void *graph, *root;
};

static void copy_sites(struct place from, struct place to) {
    size_t count;
    void **nodes = graph_nodes_list(from.graph, &count);
    for (size_t i = 0; nodes && i < count; i++) {
        void *twin = NULL;
        if (DRIVER(cuGraphNodeFindInClone, &twin, nodes[i], to.graph) != CODE_SUCCESS) continue;
        struct node_origin origin = graph_sites_get(from.root, nodes[i]);
        if (origin.site.native) add(to.root, twin, origin);
        void *child = graph_nodes_child(nodes[i]);
        if (child) copy_sites((struct place){child, from.root}, (struct place){graph_nodes_child(twin), to.root});
    }
    free(nodes);
}

int graph_sites_on_add_child(struct call *call) {
    int code = call_real(call);
    if (code != CODE_SUCCESS) return code;
    void *original = call_pointer(call, 4);
    void *child = graph_nodes_child(*(void **)call_pointer(call, 0));
    copy_sites((struct place){original, original}, (struct place){child, call_pointer(call, 1)});
    return code;
}

int graph_sites_on_clone(struct call *call) {
    int code = call_real(call);
    if (code != CODE_SUCCESS) return code;
    void *clone = *(void **)call_pointer(call, 0);
    copy_sites((struct place){call_pointer(call, 1), call_pointer(call, 1)}, (struct place){clone, clone});
    return code;
}

/* It forgets first: once the graph is gone, another thread can get its handle. */
int graph_sites_on_destroy(struct call *call) {
    lock_acquire();
    for (struct node_site *kept = map_take(&by_graph, call_word(call, 0)), *next; kept; kept = next) {
        next = kept->next;
        if (map_get(&by_node, (uintptr_t)kept->node) == kept) map_take(&by_node, (uintptr_t)kept->node);
        budget_give_back(BUDGET_GRAPH_SITES, NODE_COST);
        free(kept);
    }
    lock_release();
    return call_real(call);
}
