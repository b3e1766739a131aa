/* Vector clocks. One never changes, so that many can share it, and it leaves out what the host has waited for. Null is
 * the empty one. Hold the model's lock. */
#pragma once

#include "util/base.h"

struct timeline;

/* A step of a timeline, with all before it. */
struct epoch {
    struct timeline *timeline;
    uint64_t number;
};

struct clock {
    size_t holders, count;
    struct epoch epochs[]; /* by their timelines' addresses */
};

struct clock *clock_hold(struct clock *clock);
void clock_release(struct clock *clock);

/* The last step of the timeline that it has, or 0. */
uint64_t clock_get(const struct clock *clock, const struct timeline *timeline);

/* Makes `*clock`, which belongs to `own`, one that also has all of `other` and `more`. False if memory ran out. */
bool clock_join(struct clock **clock, const struct timeline *own, const struct clock *other, struct epoch more);

/* Whether the host has waited for all of it. */
bool clock_is_spent(const struct clock *clock);

/* The memory that all of them take. */
size_t clock_bytes(void);
