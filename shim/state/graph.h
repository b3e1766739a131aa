/* What an executable graph holds that can fault. It is read when it is made, since nothing can be after a fault. */
#pragma once

#include "state/contexts.h"
#include "state/graph_tokens.h"
#include "state/history.h"
#include "util/base.h"

struct graph_item {
    void *node;     /* of the outermost graph: a child graph's items all have the node that holds them */
    uint32_t index; /* of that node */
    bool is_in_child;
    struct work work; /* a kernel, a copy, or WORK_GRAPH for what cannot be looked into, such as a loop's body */
    char *arguments;  /* or null */
};

/* By the indices of its nodes. */
struct graph_edge {
    uint32_t from, to;
};

struct graph {
    struct graph_item *items;
    size_t count, capacity;
    bool is_incomplete; /* it holds more than the items */
    bool records_events;
    bool refuses_marks;
    bool repeats; /* a launch can run its nodes more than once, or never, so its slots tell nothing */
    size_t node_count;
    size_t last_replaced; /* where the next search for a node's items begins */

    /* For graphs.c. */
    uint64_t version;
    struct graph *next;
    struct point last_launch;  /* of this version */
    struct context *marked_in; /* whose page its nodes write marks to, or null */
    size_t marked_nodes;
    struct graph_edge *edges; /* of a graph with marks, if there was room */
    size_t edge_count;
    struct graph_source tokens;
};

/* These give null if there is no room. Never call them, but for graph_copy, under the lock. */
struct graph *graph_read(void *source);
struct graph *graph_read_kernel(const struct kernel_node *params, struct site site);
struct graph *graph_copy(const struct graph *graph);

/* Makes room for the edges, and gives the graph none where that fails. */
void graph_reserve_edges(struct graph *graph, size_t count);

/* Moves the items of `part` into the place of a node's items. A null `part` stands for something unknown. */
void graph_replace_node(struct graph *graph, void *node, struct graph *part, bool is_child);

/* It takes null. */
void graph_free(struct graph *graph);

/* Asks the driver about the nodes of a graph. Never call these under the lock. */

enum { NODE_UNKNOWN = -1 };

/* The nodes, to be freed. Null if they cannot be listed. */
void **graph_nodes_list(void *graph, size_t *count);

/* As cuGraphGetEdges_v2, also with a driver that has only the first version. */
int graph_nodes_edges(void *graph, void **from, void **to, uint64_t *data, size_t *count);

/* An enum graph_node_type, or NODE_UNKNOWN. */
int graph_nodes_type(void *node);

/* The graph inside a child graph node. Null for any other. */
void *graph_nodes_child(void *node);
