/* The graph of a function's blocks. */
#pragma once

#include "ptx/ir.h"

struct flow_node {
    struct flow_node **predecessors;
    size_t predecessor_count;
    struct flow_node *dominator; /* the immediate one; the first block's is itself, and null if nothing leads here */
    size_t postorder;
};

/* By the blocks' indexes. */
struct flow_node *dominators_find(const struct ptx_function *function);
