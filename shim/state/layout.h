/* Where the driver's undocumented objects hold the tokens of progress.h. No offset is known beforehand: the search
 * here proposes them, and calibration.h tries them out. All reads here are peeks.
 *
 *   stream's handle ─► object ─► holder: the token of the last kernel
 *                        └─────► node ─► semaphore: the address of a slot
 *
 * A stream has a node for each slot, and a graph for each chain of kernels. */
#pragma once

#include "process/peek.h"
#include "state/progress.h"

/* For a pointer, this says that there is none to follow: the two are one object. */
enum { NO_OFFSET = -1 };

/* How far into an object a search goes. */
enum { OBJECT_WORDS = 256, PROPOSALS_MAX = 16 };

struct layout {
    int object_at, holder_at, token_at;
    int id_at;                                /* of cuStreamGetId's answer, in the object */
    int semaphore_at, slot_at, generation_at; /* the first is NO_OFFSET if nodes were not found */
};

/* As the holder has it. */
struct stored_token {
    const _Atomic uint32_t *slot;
    uint32_t finished;
};

/* Valid once progress_is_on. */
extern struct layout driver_layout;

static inline uintptr_t layout_follow(uintptr_t from, int at) { return at == NO_OFFSET ? from : peek_word(from + at); }

/* It has no slot unless it looks like a token. */
struct token layout_token_in(const struct layout *layout, uintptr_t holder);

/* The token of a node's last use. It has no slot unless the pointer looks like a node. */
struct token layout_token_of_node(const struct layout *layout, uintptr_t node);

/* The ways from the handle of an idle stream to what can be its last kernel's token, likeliest first. */
size_t layout_propose(void *handle, struct layout proposals[PROPOSALS_MAX]);

/* What one stream was seen to hold at one time. */
struct layout_sample {
    uintptr_t object;
    uint64_t id;
    struct token token;
};

/* Fills in the offsets of the id and of the nodes that fit all these. Their tokens must still be their slots' last. */
void layout_complete(struct layout *layout, const struct layout_sample *samples, size_t count);
