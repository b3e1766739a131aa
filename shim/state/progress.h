/* For its own use, the driver has the GPU write each kernel's start and end into a slot in host memory, which can
 * still be read after a fault. A token is that slot, and the value that it will hold at the end. We only read.
 * docs/what-cuda-does.md has what is known of the slots. */
#pragma once

#include <stdatomic.h>

#include "util/base.h"

enum progress { PROGRESS_UNKNOWN, PROGRESS_QUEUED, PROGRESS_RUNNING, PROGRESS_FINISHED };

enum token_kind {
    TOKEN_OF_KERNEL,
    TOKEN_OF_GRAPH,
    TOKEN_OF_PART, /* of a graph that can have begun before this part, and can go on after it */
};

struct token {
    const _Atomic uint32_t *slot; /* null if there is no token */
    uint32_t finished;
    uint8_t kind;
};

/* The slots from `first` to `last` are mapped, and can be read without a system call. */
struct slot_range {
    uintptr_t first, last;
};

/* Zeroed, it is ready. It keeps what it has read, so do not keep it. */
struct slot_reader {
    struct slot_range mapped;
    uintptr_t start;
    uint32_t values[16];
};

/* A slot's use of this number ends at this value, and runs at one less. */
static inline uint32_t progress_end_of(uint32_t generation) { return 4 * generation + 2; }
static inline bool progress_is_end(uint32_t value) { return value % 4 == 2; }

static inline enum progress progress_at(struct token token, uint32_t value) {
    int32_t ahead = (int32_t)(value - token.finished);
    return ahead >= 0    ? PROGRESS_FINISHED
           : ahead == -1 ? PROGRESS_RUNNING
           : ahead <= -4 ? PROGRESS_QUEUED
                         : PROGRESS_UNKNOWN;
}

static inline bool slot_range_holds(struct slot_range range, const _Atomic uint32_t *slot) {
    return (uintptr_t)slot >= range.first && (uintptr_t)slot <= range.last;
}

/* Whether tokens are taken and believed: all, and those of graphs. */
extern atomic_bool progress_is_on, progress_of_graphs_is_on;

static inline bool token_is_valid(struct token token) {
    return token.slot && progress_is_on && (token.kind == TOKEN_OF_KERNEL || progress_of_graphs_is_on);
}

/* Believes any token that has a slot. */
enum progress progress_peek(struct slot_reader *reader, struct token token);

static inline enum progress progress_of(struct slot_reader *reader, struct token token) {
    if (!token_is_valid(token)) return PROGRESS_UNKNOWN;
    return slot_range_holds(reader->mapped, token.slot) ? progress_at(token, *token.slot)
                                                        : progress_peek(reader, token);
}

void progress_switch_on(void);

/* Switches it off for good, and tells the checks. `reason` must last. */
void progress_give_up(const char *reason);

/* Why it was given up, or null. */
const char *progress_failure(void);

/* Says in the summary that a kernel has no token. */
void progress_miss_launch(void);

/* Why some kernels or all graphs go without, or null. */
const char *progress_partial_failure(void);

/* Call it for a token whose work a wait has seen finish, if its slot does not say so. */
void progress_disagrees(struct token token);
