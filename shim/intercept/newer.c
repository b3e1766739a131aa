#include "intercept/newer.h"

#include "intercept/resolve.h"

struct newer_functions newer_functions;

/* Not by dlsym, which allocates where it fails. */
ON_LOAD void newer_find(void) {
#define FIND(name) newer_functions.name = resolve_after_us(#name, NULL).address
    FIND(execveat);
    FIND(pidfd_spawn);
    FIND(pidfd_spawnp);
    FIND(close_range);
    FIND(closefrom);
#undef FIND
}
