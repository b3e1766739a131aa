/* In sync mode threads launch under one lock, so that one kernel runs at a time and a fault has one suspect.
 * Kernels of two threads can need each other, so nobody waits for a holder that has had it for a second. */
#pragma once

#include <stdbool.h>

/* False if the thread goes ahead without it. */
bool launch_lock_acquire(void);
void launch_lock_release(void);
