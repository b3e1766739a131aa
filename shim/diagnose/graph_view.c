#include "diagnose/graph_view.h"

#include <stdlib.h>

#include "state/graph.h"
#include "state/graph_sites.h"

enum { GRAPHS_SEARCHED = 16 };

bool graph_view_open(uint64_t graph, struct graph_view *view) {
    if (!handles_find_live(HANDLE_GRAPH, graph, &view->record)) return false;
    view->nodes = graph_nodes_list((void *)graph, &view->count);
    return view->nodes;
}

void graph_view_close(struct graph_view *view) { free(view->nodes); }

size_t graph_view_index(const struct graph_view *view, const void *node) {
    size_t index = 0;
    while (index < view->count && view->nodes[index] != node) index++;
    return index;
}

/* A graph is not safe to read while another thread changes it. */
static bool is_own_and_older(const struct handle_record *record, const void *serial) {
    return !record->destroyed.call && pthread_equal(record->thread, pthread_self()) &&
           record->serial < *(const uint64_t *)serial;
}

bool graph_view_open_around(void *node, struct graph_view *view) {
    struct handle_record graph;
    uint64_t serial = UINT64_MAX;
    for (int i = 0; i < GRAPHS_SEARCHED && handles_search(HANDLE_GRAPH, is_own_and_older, &serial, &graph); i++) {
        serial = graph.serial;
        if (!graph_view_open(graph.value, view)) continue;
        if (graph_view_index(view, node) < view->count) return true;
        graph_view_close(view);
    }
    return false;
}

void *graph_view_find(const struct graph_view *view, unsigned types) {
    for (size_t i = 0; i < view->count; i++) {
        int type = graph_nodes_type(view->nodes[i]);
        if (type >= 0 && type <= NODE_CONDITIONAL && types >> type & 1) return view->nodes[i];
    }
    return NULL;
}

const char *graph_type_name(int type) {
    static const char names[][24] = {"kernel",           "memcpy",         "memset",     "host",
                                     "child graph",      "empty",          "event wait", "event record",
                                     "semaphore signal", "semaphore wait", "allocation", "free",
                                     "memory operation", "conditional"};
    return (size_t)type < COUNT_OF(names) ? names[type] : "other";
}

struct phrase graph_view_name(const struct graph_view *view, void *node) {
    const char *type = graph_type_name(graph_nodes_type(node));
    struct site site = graph_sites_get((void *)view->record.value, node).site;
    if (site.native) return phrase("the %s node added at %s", type, phrase_of_site(site, NULL).chars);
    return phrase("the %s node with index %zu", type, graph_view_index(view, node));
}
