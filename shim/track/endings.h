/* What a history remembers of finished work, since a kernel can finish and still have faulted (checks/bystanders.h). */
#pragma once

#include "track/work.h"

/* One more kernel has been seen to finish behind the guilty one, and the third is a margin. */
enum { ENDINGS_KEPT = 3, WAITS_KEPT = 16 };

struct finished_launch {
    struct work work;
    uint64_t position;
    uint64_t seen_at; /* by history_clock: when it was first known to have finished */
};

/* Zeroed, it is empty. */
struct endings {
    uint64_t launch_count, wait_count;
    struct finished_launch launches[ENDINGS_KEPT];
    struct point awaited[WAITS_KEPT]; /* what the stream has waited for, of each other stream the last */
};

static inline void endings_add_launch(struct endings *endings, const struct work *work, uint64_t position,
                                      uint64_t now) {
    endings->launches[endings->launch_count++ % ENDINGS_KEPT] = (struct finished_launch){*work, position, now};
}

void endings_add_wait(struct endings *endings, struct point awaited);

/* Whether one of the waits covers the point. */
bool endings_awaited(const struct endings *endings, struct point point);

/* Copies the launches, newest first, and returns how many there are. */
size_t endings_get(const struct endings *endings, struct finished_launch launches[ENDINGS_KEPT]);
