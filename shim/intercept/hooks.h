/* The real functions that we know of. Each has a thunk of the gate's pool, and lasts as long as the function. */
#pragma once

#include "process/call.h"

/* A hook without a thunk, which its caller keeps. */
struct hook hooks_make(const struct api_function *function, void *real, struct runtime_queries runtime);

/* The hook for this real function, made if it is new. Null if there is no room. `runtime` is for the runtime's
 * functions. A null `function` gives a transparent hook. Never call it under the lock. */
const struct hook *hooks_get(const struct api_function *function, void *real, struct runtime_queries runtime);

/* What to hand to the program in place of `real`: its thunk, or `real` itself where it cannot or need not have one. */
void *hooks_wrap(const struct api_function *function, void *real, struct runtime_queries runtime);

/* The hook of a thunk that hooks_wrap gave, or null. */
const struct hook *hooks_of_thunk(const void *address);

/* For module_note_unloading. The hooks of what has gone are used for other functions once the pool is full. */
void hooks_note_unloaded(void);

extern struct hook hooks[];

static inline const struct hook *hooks_at(size_t index) { return &hooks[index]; }
static inline size_t hooks_index(const struct hook *hook) { return (size_t)(hook - hooks); }
