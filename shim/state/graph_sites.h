/* The line that put each kernel into a graph. */
#pragma once

#include "state/captures.h"

struct node_origin {
    struct site site;
    struct moment captured; /* zeroed for a node that was added or changed by hand */
};

/* Call it after a launch on a stream that is being captured. */
void graph_sites_add_captured(void *stream, struct site site);

/* The handlers of the calls that add or change a node by hand, of cuGraphClone and of cuGraphDestroy. */
int graph_sites_on_add_node(struct call *call);
int graph_sites_on_add_child(struct call *call);
int graph_sites_on_set_node(struct call *call);
int graph_sites_on_clone(struct call *call);
int graph_sites_on_destroy(struct call *call);

/* For a node of the graph, or of one of its children. Zeroed if it is not known. */
struct node_origin graph_sites_get(void *graph, void *node);
