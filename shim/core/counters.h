/* Counts that every thread adds to, with no lock and no cache line that they all share. A forked child starts at 0. */
#pragma once

#include "core/base.h"

enum counter { COUNTER_CALLS, COUNTER_LAUNCHES, COUNTER_CONTEXTS, COUNTER_KINDS };

void counter_add(enum counter counter);
uint64_t counter_total(enum counter counter);
