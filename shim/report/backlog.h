/* Messages for a pipe, a socket or a terminal, whose reader may not be reading. It can even be the program itself.
 *
 * The thread that adds a message writes it once it has let go of the lock, so that no fork and no other thread waits
 * for it. If the reader stalls, that thread goes on after 10 seconds, and one of ours takes over. */
#pragma once

#include "report/sink.h"

/* Each keeps its own order. Stderr is last, since what fails on the others goes there. */
enum backlog { BACKLOG_REPORT, BACKLOG_LOG, BACKLOG_STDERR, BACKLOG_COUNT };

/* Hears, inside lock_run, of a text that could not be written. */
typedef void backlog_failure(const char *text, int error);

/* A null `sink` is stderr, and then `on_failure` is null too. Call it under the lock. */
void backlog_add(enum backlog which, const struct sink *sink, const char *text, backlog_failure *on_failure);

bool backlog_is_empty(enum backlog which);

/* Before the process ends: writes the rest, and gives up on a reader that has taken nothing for 10 seconds. */
void backlog_finish(void);
