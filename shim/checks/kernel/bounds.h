/* The bounds of each pointer, at run time. A pointer that always has the same root needs no code where it is computed.
 * Any other has two more registers, which pass_bounds sets wherever the pointer is set. */
#pragma once

#include "checks/kernel/passes.h"

/* One of the two is set, or none if the pointer cannot be traced. */
struct bounds_source {
    const struct ptx_root *root;
    struct ptx_register *reg;
};

struct bounds_text {
    const char *low, *high;
    const char *is_known; /* a predicate, or null if they always are */
    const char *zero;     /* the address from which they count, if that is not 0 */
    uint64_t size;        /* if it is a constant; else 0 */
};

/* Where the bounds of an operand are before the instruction at `start` of its block. False if they come about later. */
bool bounds_trace(struct pass *pass, const struct ptx_operand *operand, size_t start, struct bounds_source *source);

/* The index of a kernel's root among those whose bounds the launch passes. */
size_t bounds_root(struct pass *pass, const struct ptx_root *root);

/* Whether the source gives bounds for an access to this space. */
bool bounds_suit(struct bounds_source source, enum ptx_space space);

/* They have 32 bits for shared and local memory, and else are generic addresses. */
struct bounds_text bounds_emit(struct pass *pass, struct arena_text *code, struct bounds_source source,
                               enum ptx_space space);

/* After this call, the pointers into the allocation that starts at `start` point to nothing. */
void bounds_end_with(struct pass *pass, struct ptx_instruction *call, const char *start);
