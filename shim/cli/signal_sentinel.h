/* A signal that is sent to the whole process group, as by Ctrl-C or `timeout`, reaches the program by itself, and
 * must not be passed on as well. Nothing in a signal says how it was addressed, so an idle process in the group
 * tells us whether it got the same. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

struct sentinel {
    pid_t pid;
    int socket;
};

/* Call it with the signals blocked. */
struct sentinel signal_sentinel_start(void);

bool signal_sentinel_also_got(struct sentinel sentinel, int signal);
void signal_sentinel_stop(struct sentinel sentinel);
