/* Reads what the rewritten kernels have reported, and remembers the last of it, so that a fault or a changed red zone
 * with the same cause is no second finding. Never call the functions under the lock. */
#pragma once

#include "checks/kernel/twin.h"
#include "diagnose/diagnosers.h"

/* `call` is the one in progress, or null. With `has_faulted` it calls no CUDA function. It is cheap if there is no
 * news. */
void violations_collect(const struct call *call, bool has_faulted);

/* The same where nothing may be held back for later. */
void violations_collect_last(const struct call *call);

/* Whether there is anything to collect. */
bool violations_are_due(void);

/* Whether all that the kernels have reported so far has been judged. */
bool violations_are_read(void);

/* Frees a twin, once what it has reported is read. */
void violations_retire(struct twin *twin);

extern const struct diagnoser violations_diagnoser;
