/* Turns what a lane holds into kernels on one of the program's streams. Never call these under the lock. */
#pragma once

#include "checks/memory/lanes.h"
#include "checks/memory/zone_table.h"

/* A stream on which our kernel can be launched with the current context. */
struct target {
    void *handle;
    struct stream *stream; /* null if it is being captured */
    struct zone_table *table;
    bool is_foreign; /* the program's call in progress does not name it */
};

/* False if our kernel cannot be launched there. It makes the stream's record unless it is foreign. */
bool jobs_aim(struct target *target, void *handle, bool is_foreign);

/* Queues the scans of the lane's freed pieces, and then the fills of its new ones. */
void jobs_flush(struct lane *lane, const struct target *target);

/* Queues one job of the scanner's `round`, outside a capture. Returns the position after it, or 0 if it was not queued.
 */
uint64_t jobs_run(const struct target *target, struct job job, uint32_t round);
