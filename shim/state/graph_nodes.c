#include "state/graph_nodes.h"

#include <stdlib.h>

#include "process/driver.h"

void **graph_nodes_list(void *graph, size_t *count) {
    *count = 0;
    if (!graph || DRIVER(cuGraphGetNodes, graph, NULL, count) != CODE_SUCCESS) return NULL;
    void **nodes = calloc(*count + 1, sizeof *nodes);
    if (!nodes || *count == 0 || DRIVER(cuGraphGetNodes, graph, nodes, count) == CODE_SUCCESS) return nodes;
    free(nodes);
    return NULL;
}

int graph_nodes_type(void *node) {
    int type = NODE_UNKNOWN;
    return DRIVER(cuGraphNodeGetType, node, &type) == CODE_SUCCESS ? type : NODE_UNKNOWN;
}

void *graph_nodes_child(void *node) {
    void *child = NULL;
    if (graph_nodes_type(node) == NODE_CHILD_GRAPH) DRIVER(cuGraphChildGraphNodeGetGraph, node, &child);
    return child;
}
