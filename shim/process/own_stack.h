/* Room for work that needs more stack than a program's thread may have, and that cannot use lock_run. */
#pragma once

#include "util/base.h"

/* Runs `work` on a fresh stack, with cancellation held off. False, with nothing run, if memory ran out. */
bool own_stack_run(void (*work)(void *), void *data);
