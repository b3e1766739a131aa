/* The one lock over cudacheck's shared state. A successful call that is not tracked never takes it.
 *
 * It is recursive, and holds off thread cancellation and fork. Its holder must call neither CUDA nor the dynamic
 * loader (dlopen, dlsym, dladdr): their locks are held by threads that come here. process/lock_ranks.h has its
 * place among the other locks. */
#pragma once

#include <pthread.h>
#include <stdbool.h>

void lock_acquire(void);
void lock_release(void);

/* Has the calling thread run `work`, which may wait, as soon as it has let go of the lock. There is room for one
 * function. False, with nothing arranged, if the thread does not hold the lock. */
bool lock_after_release(void (*work)(void));

/* For code that may run in a signal handler, where the holder might never come back. */
bool lock_acquire_within(int seconds);

/* Runs `work` under the lock, on a large stack of our own, and then frees the scratch memory that it took.
 * Reading debug information and demangling need more stack than a program's thread may have. */
void lock_run(void (*work)(void *), void *data);
