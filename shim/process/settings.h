/* The options of this process: read from the environment once, when it starts. */
#pragma once

#include "process/options.h"

struct settings_problem {
    struct settings_problem *next;
    const struct option_info *option; /* null for an unknown name */
    char assignment[];
};

extern const struct options *_Atomic settings_once_read;
COLD const struct options *settings_read(void);

/* Valid before our constructor has run, too. */
static inline const struct options *settings(void) {
    const struct options *options = settings_once_read;
    return options ? options : settings_read();
}

/* Whether any of these of enum check_bit is on. Kernels that memcheck cannot rewrite keep red zones. */
static inline bool settings_check(unsigned checks) {
    return settings()->checks & (checks & CHECK_REDZONES ? checks | CHECK_MEMCHECK : checks);
}

/* Whether new memory gets a pattern, by which `uninit` tells what is unwritten. Under initcheck it knows that. */
static inline bool settings_fill_unwritten(void) {
    return settings_check(CHECK_UNINIT) && !settings_check(CHECK_INITCHECK);
}

/* The variables that could not be used. They are kept until the first CUDA call: other processes stay silent. */
const struct settings_problem *settings_problems(void);

/* The value of COLLECT_VARIABLE, or null if no wrapper runs this process. */
const char *settings_collect_paths(void);

/* Whether the user has set SYNC_LIMIT. */
bool settings_limit_waits(void);

/* Whether BLAME=dump was asked for, but no wrapper has switched dumps on. It is then progress. */
bool settings_lack_dumps(void);
