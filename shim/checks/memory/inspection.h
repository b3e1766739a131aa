/* A check of the red zones and the quarantines of all contexts. Never call these under the lock, or with
 * zone_table_lock. */
#pragma once

#include "checks/memory/padded.h"

/* A context is scanned only if a launch could have reached its memory since the last scan. */
enum inspection_depth {
    INSPECT_FINISHED, /* and is known to have finished */
    INSPECT_LAUNCHED, /* whether or not it has finished */
    INSPECT_ALL,      /* or else something that we do not see, such as another process */
};

struct inspection {
    enum inspection_depth depth;
    const struct context *may_wait_for; /* the program's call waits for all of its work anyway; or null */
    bool empties;                       /* that context's quarantine */

    /* Gets the damaged allocations of one context, while the histories still hold the launches since the last check. */
    void (*report)(struct padded **damaged, size_t count, void *data);
    void *data;
};

struct inspection_result {
    bool is_complete; /* no scan was given up */
    bool gave_back;   /* memory */
};

/* Call it as a check starts. */
void inspection_start(void);

struct inspection_result inspection_run(const struct inspection *inspection);

/* Whether no launch can have reached the context's memory since the last scan. This one needs zone_table_lock. */
bool inspection_is_current(const struct context *context);

/* Call it once the context has ended, to give up its allocations. Stream-ordered ones live on, unwatched. */
void inspection_end_with(struct context *context);
