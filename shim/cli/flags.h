/* The wrapper's command line. */
#pragma once

#include "process/options.h"

enum format { FORMAT_JUNIT, FORMAT_SARIF, FORMAT_BASELINE, FORMAT_COUNT };

struct request {
    struct options options;
    bool from_flag[OPTION_COUNT];
    bool merges;  /* `cudacheck report` */
    char **words; /* the command, or the reports */
    const char *files[FORMAT_COUNT];
    bool file_varies[FORMAT_COUNT]; /* see path_varies */
    const char *root;               /* of the project */
    bool allow_no_cuda, strict_warnings;
    const char *rules_path, *rules_text; /* of SUPPRESS, once it is read */
};

/* Reads the flags and the variables. Each flag is put into the environment, where the library reads it.
 * Exits after --help and the like, and on any mistake. */
struct request flags_read(int argc, char **argv);

/* The path that a pattern names in the wrapper. Exits if it is too long. */
const char *flags_expand(const char *pattern);
