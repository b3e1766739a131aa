/* The place from which a call was made. Sites that are the same have the same pointers, and those last. */
#pragma once

#include "process/call.h"
#include "stack/frames.h"
#include "stack/unwind_cache.h"
#include "util/hash.h"

struct site {
    const struct raw_stack *native; /* null if it is not known */
    const struct python_stack *python;
};

/* The site of the call in progress. See unwind_cache_stack for `clue`. Never call it under the lock. */
static inline struct site site_of(const struct call *call, const void *clue) {
    return (struct site){unwind_cache_stack(call->outermost->args, clue), python_capture()};
}

/* Its frames from the user's line on. See stack_trim for `kernel`. Call it inside lock_run. */
struct stack site_stack(struct site site, const char *kernel);

static inline bool site_equal(struct site a, struct site b) { return a.native == b.native && a.python == b.python; }

static inline uint64_t site_hash(uint64_t hash, struct site site) {
    return hash_mix(hash_mix(hash, (uintptr_t)site.native), (uintptr_t)site.python);
}
