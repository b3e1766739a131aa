/* What a launch of an executable graph does, and in which order. Never call these under the lock. */
#pragma once

#include "checks/streams/timelines.h"
#include "diagnose/transfer.h"

enum { BRANCHES_MAX = 64 };

struct plan_node {
    void *handle; /* by which the program names it */
    void *source; /* by which its footprint does */
    void *holder; /* the outermost node that holds it, if it is in a child graph */
    int type;
    bool is_disabled;
    uint64_t version; /* by history_clock, when it was last set */
    struct site site;
    const struct kernel *kernel;
    struct launch_shape shape;
    void *event;
    struct claim *claims;
    size_t claim_count;
    size_t branch; /* the nodes of one run one after the other */
    size_t first_edge, edge_count;
};

/* A child graph's nodes come just before its own node, which waits for them all. */
struct plan {
    struct plan_node *nodes; /* each after all that it waits for */
    size_t count;
    uint32_t *edges; /* the indices of those */
    size_t edge_count, branch_count;

    size_t last_set; /* for graph_plans.c */

    /* For graph_steps.c. */
    struct mark last_launch;
    struct branch {
        struct timeline *timeline;
        uint64_t lease;
    } branches[BRANCHES_MAX];
};

/* Null if it cannot be read. */
struct plan *graph_plan_read(void *graph);

/* It takes null. */
void graph_plan_free(struct plan *plan);

/* These replace what a node does. `transfer` can be null, for nothing. */
void graph_plan_set_kernel(struct plan_node *node, const struct kernel_node *params);
void graph_plan_set_transfer(struct plan_node *node, const struct transfer *transfer);
void graph_plan_set_words(struct plan_node *node, const struct memory_operation_node *params);
