/* Where a kernel's shape and some of its arguments fix all that racecheck looks at (race_inputs.h), a launch has the
 * same races as an earlier one with those. So once that has ended without any, its repeats need no test for them.
 *
 * Data still decides whether two writes to one place have the same value. A kernel says when it meets such a pair, and
 * from then on all of its launches are tested. In Triton's kernels any such pair counts as the same. */
#pragma once

#include "checks/kernel/twin.h"
#include "state/streams.h"

static inline bool repeats_may_be_cleared(const struct twin *twin) {
    return twin->rewritten.has_fixed_races && !twin->is_distrusted;
}

/* That of the launches of such a twin that repeat each other. */
uint64_t repeats_key(const struct twin *twin, const struct launch_shape *shape, void *const *arguments);

/* Counts a launch, and returns whether it needs no test. */
bool repeats_are_cleared(const struct twin *twin, uint64_t key);

/* Says that the stream's last work is such a launch, with its tests. */
void repeats_note_tested(uint64_t key, struct stream *stream);

/* Says that this twin has met a race or such a pair; or with null, that any can have. */
void repeats_distrust(struct twin *twin);
