#include "track/graph_sites.h"

#include <stdlib.h>

#include "core/driver.h"
#include "core/lock.h"
#include "core/map.h"

static struct map graphs; /* each value is a map from nodes to stacks */

static void add(void *graph, void *node) {
    const struct raw_stack *site = stack_capture_lasting();
    lock_acquire();
    struct map *nodes = map_get(&graphs, (uintptr_t)graph);
    if (!nodes && (nodes = calloc(1, sizeof *nodes)) && !map_put(&graphs, (uintptr_t)graph, nodes)) {
        free(nodes);
        nodes = NULL;
    }
    if (nodes) map_put(nodes, (uintptr_t)node, (void *)site);
    lock_release();
}

void graph_sites_add_captured(void *stream) {
    int status = 0;
    void *graph = NULL;
    void *const *last_nodes = NULL;
    const void *edges = NULL;
    size_t count = 0;
    int code = DRIVER(cuStreamGetCaptureInfo_v3, stream, &status, NULL, &graph, &last_nodes, &edges, &count);
    if (code == CODE_SUCCESS && count == 1) add(graph, last_nodes[0]);
}

int graph_sites_on_add_node(struct call *call) {
    int code = call_real(call);
    if (code == CODE_SUCCESS) add(call_pointer(call, 1), *(void **)call_pointer(call, 0));
    return code;
}

/* It forgets first: once the graph is gone, another thread can get its handle. */
int graph_sites_on_destroy(struct call *call) {
    lock_acquire();
    struct map *nodes = map_take(&graphs, call_word(call, 0));
    if (nodes) map_clear(nodes);
    free(nodes);
    lock_release();
    return call_real(call);
}

const struct raw_stack *graph_sites_get(void *graph, void *node) {
    lock_acquire();
    const struct map *nodes = map_get(&graphs, (uintptr_t)graph);
    const struct raw_stack *site = nodes ? map_get(nodes, (uintptr_t)node) : NULL;
    lock_release();
    return site;
}
