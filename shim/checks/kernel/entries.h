/* The code by which a kernel enters its accesses in its footprint.
 *
 * An access is entered if the hash of its line is below a rate that the host gives for its class. Neighbouring accesses
 * share one branch, which comes after the last of them so that their loads overlap as before. */
#pragma once

#include "checks/kernel/device_abi.h"
#include "checks/kernel/passes.h"

/* Their addresses all take registers at once. */
enum { ENTRIES_GROUPED = 8 };

struct entries {
    struct pass *pass;
    const char *cells, *last_cell, *salt, *block_hash;
    const char *early; /* CELL_IS_EARLY or 0; null if that is not followed */
    const char *rates[RATES_MAX];
    const char *countdowns[RATES_MAX]; /* the rates in loops, which each entry uses some of */
    bool has_list;

    size_t count;
    struct entry {
        struct ptx_access access;
        const char *base, *is_active; /* copies; the second can be null */
        const char *rate;
        bool counts_down;
    } group[ENTRIES_GROUPED];
};

/* With `follows_wait`, what comes before the kernel's wait for its predecessor is told from the rest. */
void entries_begin(struct entries *entries, struct pass *pass, bool follows_wait);

/* Call these in the order of the instructions, and the last at the function's end. */
void entries_add(struct entries *entries, const struct ptx_access *access, size_t rate);
void entries_note_wait(struct entries *entries, struct ptx_instruction *wait);
void entries_pass_to(struct entries *entries, struct ptx_instruction *call);
void entries_flush(struct entries *entries);

/* If not, only its first byte is entered, as for a matrix or a bulk copy. */
bool entries_are_exact(const struct ptx_access *access);

static inline bool entries_may_repeat(const struct pass *pass, const struct ptx_instruction *instruction) {
    return instruction->block->may_repeat || !pass->function->symbol->is_kernel;
}
