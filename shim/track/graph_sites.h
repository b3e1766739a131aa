/* In strict mode, the line that put each kernel into a graph. */
#pragma once

#include "core/call.h"
#include "stack/capture.h"

/* Call it after a launch on a stream that is being captured. */
void graph_sites_add_captured(void *stream);

/* The handlers of the calls that add a node by hand, and of cuGraphDestroy. */
int graph_sites_on_add_node(struct call *call);
int graph_sites_on_destroy(struct call *call);

/* Null if it is not known, as for the nodes of a clone. */
const struct raw_stack *graph_sites_get(void *graph, void *node);
