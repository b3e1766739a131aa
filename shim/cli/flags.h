/* The wrapper's command line. */
#pragma once

#include "core/options.h"

struct request {
    struct options options;
    bool from_flag[OPTION_COUNT];
    bool allow_no_cuda;
    char **command;
};

/* Reads the flags and the variables. Each flag is put into the environment, where the library reads it.
 * Exits after --help and the like, and on any mistake. */
struct request flags_read(int argc, char **argv);
