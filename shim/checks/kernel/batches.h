/* The kernel nodes of executable graphs. A twin in a graph reads its bounds from memory of ours, which is rewritten
 * before a launch if the objects have changed. Never call these under the lock. */
#pragma once

#include "checks/kernel/checked_launch.h"
#include "checks/kernel/device_memory.h"
#include "checks/kernel/shadow_launches.h"
#include "checks/op.h"
#include "process/kernel_coverage.h"

struct graph_node_check {
    void *node;
    void *outermost;                    /* its node, or the child graph's node that holds it */
    struct unchecked_kernel *unchecked; /* null if it has a twin, or is no kernel */
    struct checked_launch launch;
    struct root_values *values;
    size_t root_count;
    size_t offset; /* of its struct launch_block */
    struct block_room room;
    struct reached reached;
    bool uses_table, is_replaced;
    struct batch *batch; /* once that is installed */
};

static inline bool node_has_twin(const struct graph_node_check *node) { return node->launch.twin && !node->unchecked; }

/* The nodes that one call has put into an executable graph. All its memory is from malloc. */
struct batch {
    struct batch *next;
    struct device *device;
    struct graph_node_check *nodes;
    size_t count;
    struct device_memory *memory; /* null if no node has a twin */
    char *blocks;                 /* what that holds */
    size_t size;

    /* For batches.c. */
    struct batch **link;
    size_t replaced;
    uint32_t first_number, generation;
    uint64_t version, table;
    bool is_stale;
    struct graph_launch {
        struct site site;
        const struct stream *stream;
        uint64_t clock;
        struct point end;
    } latest, *launches; /* the last of each generation */
};

/* It takes the batch, which can be null, in place of all nodes, or with `outermost` of those that it holds. */
void batches_install(void *executable, struct batch *batch, void *outermost);

/* For one that was not installed. It takes null. */
void batches_free(struct batch *batch);

int batches_on_launch(struct op *op);

/* False if it is too long ago. The node's next launch then reports anew. */
bool batches_find(uint32_t number, struct checked_launch *found);

void batches_end_with(const struct context *context);
