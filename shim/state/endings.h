/* What a history remembers of finished work, since a kernel can finish and still have faulted (blame/bystanders.h). */
#pragma once

#include "state/work.h"

/* One more kernel has been seen to finish behind the guilty one, and the third is a margin. */
enum { ENDINGS_KEPT = 3, WAITS_KEPT = 16 };

struct finished_launch {
    struct work work;
    uint64_t position;
    uint64_t seen_at; /* a tick of history_clock, from when it was first known to have finished */
};

struct finished_wait {
    struct point awaited;
    uint64_t position;
};

/* Zeroed, it is empty. */
struct endings {
    uint64_t launch_count, wait_count;
    struct finished_launch launches[ENDINGS_KEPT];
    struct finished_wait waits[WAITS_KEPT]; /* the last one for each other stream */
};

static inline void endings_add_launch(struct endings *endings, const struct work *work, uint64_t position,
                                      uint64_t now) {
    endings->launches[endings->launch_count++ % ENDINGS_KEPT] = (struct finished_launch){*work, position, now};
}

void endings_add_wait(struct endings *endings, struct finished_wait wait);

/* These return how many they have copied: the launches, newest first, and what the waits before a position awaited. */
size_t endings_get_launches(const struct endings *endings, struct finished_launch launches[ENDINGS_KEPT]);
size_t endings_get_awaited(const struct endings *endings, uint64_t position, struct point awaited[WAITS_KEPT]);
