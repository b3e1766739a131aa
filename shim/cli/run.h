/* Runs the program and waits for it. */
#pragma once

#include <stdbool.h>

struct outcome {
    bool started;
    int status; /* as a shell gives it */
    int signal; /* that ended it, or 0 */
};

struct outcome run_program(char **command);
