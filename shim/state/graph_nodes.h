/* Asks the driver about the nodes of a graph. Never call these under the lock. */
#pragma once

#include "util/base.h"

enum { NODE_UNKNOWN = -1 };

/* The nodes, to be freed. Null if they cannot be listed. */
void **graph_nodes_list(void *graph, size_t *count);

/* An enum graph_node_type, or NODE_UNKNOWN. */
int graph_nodes_type(void *node);

/* The graph inside a child graph node. Null for any other. */
void *graph_nodes_child(void *node);
