/* An SM reports a bad access a few instructions late. If its warp has ended by then, another warp on that SM is stopped
 * in its place. Where that belongs to another kernel, the guilty one finishes, a wait for it succeeds, and the
 * bystander is the one that shows as running. So a launch that has just finished is a suspect if it can have had a
 * bystander. Call these inside lock_run. */
#pragma once

#include "state/streams.h"

/* Zeroed, it has none. */
struct bystanders {
    const struct stream *last;
    struct overlaps *overlaps; /* null until there is one */
    bool is_incomplete;
    bool has_met_lost; /* one can have run beside a launch that no history holds any more */
};

/* Call it for each work that may have begun and has not finished, one stream after the other and in its order. */
void bystanders_add(struct bystanders *bystanders, struct stream *stream, uint64_t position, const struct work *work);

/* Copies the stream's last finished launches that one of them can have run beside, and returns how many there are. */
size_t bystanders_find_endings(const struct bystanders *bystanders, struct stream *stream,
                               struct finished_launch endings[ENDINGS_KEPT]);

/* Whether this launch of a kernel can have finished, and still have caused a fault with this code. Null stands for a
 * launch of which nothing is known. */
bool bystanders_can_hide(const struct work *launch, int code);
