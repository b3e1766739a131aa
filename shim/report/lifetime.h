/* A process's life as a user of CUDA. One that makes no CUDA call never begins, and so says nothing. */
#pragma once

#include <sys/types.h>

#include "util/base.h"

/* Call it at each thread's first CUDA call, or more often. The first in each process writes the start record. */
COLD void lifetime_begin(void);

/* Whether this process has begun, and neither has ended nor is being ended by HALT. */
bool lifetime_is_running(void);

/* Has this called before the summary, if the process ends through exit: after all its other handlers and destructors.
 */
void lifetime_call_at_exit(void (*last_check)(void));

/* Writes the summary, once, and returns the status that the process should exit with in place of `status`. */
int lifetime_end(int status);

/* The same where the program ends by itself, and HALT can still be waiting for a retry. */
int lifetime_exit(int status);

/* Call it before an exec, and again if that has failed. It writes all that is due, since the process may have no end of
 * its own. It is safe after vfork, and keeps errno. */
void lifetime_at_exec(bool has_failed);

/* Whether HALT is on, and an error has been found that no rule suppresses. */
bool lifetime_should_halt(void);

/* Ends the process as HALT asks. Returns if another thread, or an earlier error, is doing that already. */
void lifetime_halt(void);

/* The same without the exit handlers, which would wait for a GPU that hangs. */
void lifetime_halt_at_once(void);
