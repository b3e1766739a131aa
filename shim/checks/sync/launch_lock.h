/* In sync mode threads take turns to launch, so that one kernel runs at a time and a fault has one suspect.
 * Kernels of two threads can need each other, so nobody waits for a turn that has lasted a second. */
#pragma once

#include <stdbool.h>

/* False if the thread goes ahead without a turn. */
bool launch_lock_acquire(void);
void launch_lock_release(void);
