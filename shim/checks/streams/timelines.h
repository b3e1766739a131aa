/* A timeline is a row of steps, each of which comes after the one before: a stream, or a branch of a graph. What the
 * host has waited for comes before all later steps, whichever thread has waited. Hold the model's lock. */
#pragma once

#include "checks/streams/steps.h"

enum { TIMELINES_MAX = 8192, LINKS_KEPT = 4 };

/* A wait that has ordered another timeline before this one, or this one before the host. */
struct link {
    const struct timeline *from;
    uint64_t time;
    struct deed record, wait;
};

struct timeline {
    uint64_t last, waited; /* the numbers of steps */
    uint64_t first_pending;
    struct clock *after; /* what its next step comes after */
    const struct context *context;
    bool blocks;   /* it takes turns with the legacy stream */
    bool has_news; /* since that last waited for it */

    uint64_t lease; /* another each time that it is taken */
    bool is_retired, is_active;
    struct timeline *next_active;
    struct link links[LINKS_KEPT], host_links[LINKS_KEPT];
    size_t link_count, host_link_count;
};

/* All that a timeline has been given up to some moment. Zeroed, it is nothing. */
struct mark {
    struct epoch epoch;
    struct clock *clock;
};

/* Null if memory ran out. One that is retired is taken again once the host has waited for it. */
struct timeline *timelines_take(const struct context *context, bool blocks);

/* The first that has anything which the host has not waited for, or the next one. */
struct timeline *timelines_next_active(struct timeline *timeline);

#define FOR_EACH_ACTIVE_TIMELINE(each) /* NOLINTNEXTLINE(bugprone-macro-parentheses) */ \
    for (struct timeline *each = timelines_next_active(NULL); each; each = timelines_next_active(each))

/* Null if memory ran out. It takes the act's footprint if it succeeds. */
struct step *timelines_add_step(struct timeline *timeline, const struct act *act);

struct mark timelines_mark(struct timeline *timeline);
struct mark timelines_copy_mark(const struct mark *mark);
void timelines_release(struct mark *mark);
bool timelines_is_spent(const struct mark *mark);

/* Puts the timeline's later steps after the mark. `link` can be null. */
void timelines_join(struct timeline *timeline, const struct mark *mark, const struct link *link);
void timelines_join_all_of(struct timeline *timeline, struct timeline *other);

/* Puts the host after the mark, as of that time of history_clock. `link` can be null. */
void timelines_wait(const struct mark *mark, uint64_t time, const struct link *link);

/* The same for a step and all before it, although the program may not have waited. */
void timelines_assume_waited(const struct step *step);

/* The same for all steps. */
void timelines_assume_all_waited(void);

/* Whether the host has come after any step since the last call. */
bool timelines_take_progress(void);
