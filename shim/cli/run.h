/* Runs the program and waits for it. */
#pragma once

#include <stdbool.h>

struct outcome {
    int status;      /* as a shell gives it */
    int signal;      /* that ended it, or 0 */
    int stop;        /* SIGINT or SIGTERM if the wrapper got one, else 0 */
    int start_error; /* an errno */
    bool is_running; /* it has not obeyed `signal` yet */
};

/* A time limit sends SIGTERM, and soon SIGKILL, which would leave no report. So if the program outlasts a request to
 * stop by a second, this is called, once, and the wait goes on. */
typedef int run_lingering(struct outcome so_far);

/* Whether to start the program anew. It is not asked if a signal has told the program to stop. */
typedef bool run_again(void);

struct outcome run_program(char **command, run_lingering *on_lingering, run_again *wants_again);
