/* A process's life as a user of CUDA. One that makes no CUDA call never begins, and so says nothing. */
#pragma once

/* Call it at each CUDA call. The first in each process writes the start record. */
void lifetime_begin(void);

/* Writes the summary, once, and returns the status that the process should exit with in place of `status`. */
int lifetime_end(int status);

/* Ends the process as HALT asks. Returns if another thread, or an earlier error, is doing that already. */
void lifetime_halt(void);
