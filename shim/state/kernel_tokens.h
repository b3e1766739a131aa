/* Takes the token of the kernel that a stream has just been given. Never call it under the lock. */
#pragma once

#include "state/layout.h"

struct stream;

/* Where one stream has its tokens. Zeroed, that is not known yet. It belongs to the holder of `submitting`. */
struct token_source {
    const struct stored_token *stored;
    const uintptr_t *link; /* the object's pointer to the holder, or null if they are one */
    uintptr_t object, holder;
    struct token last;
    unsigned failures;
    uintptr_t nodes[8]; /* some that were looked for, by their slots' addresses */
};

/* Call it after the driver has accepted the launch, with `submitting` held. The result can lack a slot. */
struct token kernel_token_take(struct stream *stream);
