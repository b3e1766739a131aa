/* A fault that the program never waits for would be lost with its context. So we wait, at exit and before a context
 * ends, for the work that is unfinished then, but only for a second, or for SYNC_LIMIT if that is set. */
#pragma once

#include "state/notices.h"

/* The end of an occasion. A program can have waited all the same, since the GPU reports some faults late. */
#define NOT_RETURNED ": no call had returned the error"

/* In seconds. */
double final_sync_time_limit(void);

/* Call it at NOTICE_FIRST_WORK and NOTICE_FIRST_COPY. */
void final_sync_arm(void);

/* Call it when a primary context is retained, as each runtime does once it has started. */
void final_sync_note_runtime(void);

/* For the ways out that run no exit handlers. */
void final_sync_before_quick_exit(void);

void final_sync_before_exec(void);
void final_sync_after_failed_exec(void);

/* The same sync while the process goes on, for a caller that does the waiting itself. The first says whether anything
 * has happened since the last sync, and the second whether work from up to `began`, by history_clock, still runs. */
bool final_sync_is_pending(void);
bool final_sync_would_wait(uint64_t began);
void final_sync_now(const char *occasion, bool has_time);

/* The handler of NOTICE_CONTEXT_ENDING. */
notice_handler final_sync_before_end;
