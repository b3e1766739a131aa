/* Memory that belongs to one thread and is freed when it ends. It is for what is too large for the static TLS block,
 * which every thread of every process would pay for. */
#pragma once

#include "util/base.h"

/* Points `*slot`, a THREAD_LOCAL, at zeroed memory, and returns it; null if memory ran out. When the thread ends,
 * `at_end` is called if it is not null, and the slot is null again. */
COLD void *thread_memory_alloc(void **slot, size_t size, void (*at_end)(void *memory));

/* The calling thread's memory in `*slot`, which is made at its first use. */
static inline void *thread_memory(void **slot, size_t size, void (*at_end)(void *memory)) {
    return *slot ? *slot : thread_memory_alloc(slot, size, at_end);
}
