#include "checks/streams/timelines.h"

#include <stdlib.h>

#include "process/coverage.h"

enum { RETIRED_TRIED = 16 };

static struct timeline *all[TIMELINES_MAX];
static size_t count, cursor;
static struct timeline *active;
static bool has_progress;

static bool is_spent(const struct timeline *timeline) {
    return timeline->last <= timeline->waited && clock_is_spent(timeline->after);
}

static void activate(struct timeline *timeline) {
    timeline->has_news = true;
    if (timeline->is_active) return;
    timeline->is_active = true;
    timeline->next_active = active;
    active = timeline;
}

struct timeline *timelines_next_active(struct timeline *timeline) {
    struct timeline **link = timeline ? &timeline->next_active : &active;
    for (struct timeline *next; (next = *link) && is_spent(next); *link = next->next_active) {
        next->is_active = false;
        clock_release(next->after);
        next->after = NULL;
    }
    return *link;
}

static struct timeline *find_retired(size_t tries, bool must_be_spent) {
    while (count && tries--) {
        struct timeline *timeline = all[cursor++ % count];
        if (timeline->is_retired && (!must_be_spent || is_spent(timeline))) return timeline;
    }
    return NULL;
}

struct timeline *timelines_take(const struct context *context, bool blocks) {
    struct timeline *timeline = find_retired(RETIRED_TRIED, true);
    if (!timeline && count < TIMELINES_MAX && (timeline = calloc(1, sizeof *timeline))) all[count++] = timeline;
    if (!timeline && !(timeline = find_retired(count, false))) return NULL;
    if (!is_spent(timeline)) {
        coverage_add_loss(1, "there were more than 8192 with work that was not waited for",
                          "races of some streams that have ended");
        timelines_wait(&(struct mark){{timeline, timeline->last}, timeline->after}, history_tick(), NULL);
    }
    timeline->context = context;
    timeline->blocks = blocks;
    timeline->is_retired = false;
    timeline->link_count = timeline->host_link_count = 0;
    timeline->lease++;
    return timeline;
}

struct step *timelines_add_step(struct timeline *timeline, const struct act *act) {
    struct step *previous = timeline->last > timeline->waited ? steps_get(timeline->last) : NULL;
    struct step *step = steps_add();
    if (!step) return NULL;
    step->timeline = timeline;
    step->after = clock_hold(timeline->after);
    step->act = *act;
    if (previous && act->may_overlap && previous->act.kind == STEP_KERNEL && previous->after == step->after)
        step->overlapped = previous->number;
    *(previous ? &previous->next : &timeline->first_pending) = timeline->last = step->number;
    activate(timeline);
    return step;
}

struct mark timelines_mark(struct timeline *timeline) {
    return (struct mark){{timeline, timeline->last}, clock_hold(timeline->after)};
}

struct mark timelines_copy_mark(const struct mark *mark) {
    return (struct mark){mark->epoch, clock_hold(mark->clock)};
}

void timelines_release(struct mark *mark) {
    clock_release(mark->clock);
    *mark = (struct mark){0};
}

bool timelines_is_spent(const struct mark *mark) {
    return (!mark->epoch.timeline || mark->epoch.number <= mark->epoch.timeline->waited) && clock_is_spent(mark->clock);
}

void timelines_join(struct timeline *timeline, const struct mark *mark, const struct link *link) {
    if (link && mark->epoch.timeline && mark->epoch.timeline != timeline) {
        struct link *kept = &timeline->links[timeline->link_count++ % LINKS_KEPT];
        *kept = (struct link){mark->epoch.timeline, history_tick(), link->record, link->wait};
    }
    if (timelines_is_spent(mark)) return;
    if (!clock_join(&timeline->after, timeline, mark->clock, mark->epoch)) timelines_wait(mark, history_tick(), NULL);
    activate(timeline);
}

void timelines_join_all_of(struct timeline *timeline, struct timeline *other) {
    if (other && other != timeline) timelines_join(timeline, &(struct mark){{other, other->last}, other->after}, NULL);
}

static void wait_for(struct epoch epoch, uint64_t time, const struct link *link) {
    struct timeline *timeline = epoch.timeline;
    if (!timeline || epoch.number <= timeline->waited) return;
    for (struct step *step; (step = steps_get(timeline->first_pending)) && step->number <= epoch.number;) {
        timeline->first_pending = step->next;
        step->waited_at = time;
        steps_tidy(step);
    }
    timeline->waited = epoch.number;
    has_progress = true;
    if (link)
        timeline->host_links[timeline->host_link_count++ % LINKS_KEPT] =
            (struct link){timeline, time, link->record, link->wait};
}

/* The clock can be that of a step, which lets go of it here. */
void timelines_wait(const struct mark *mark, uint64_t time, const struct link *link) {
    struct mark own = timelines_copy_mark(mark);
    for (size_t i = 0; own.clock && i < own.clock->count; i++) wait_for(own.clock->epochs[i], time, link);
    wait_for(own.epoch, time, link);
    timelines_release(&own);
}

void timelines_assume_waited(const struct step *step) {
    timelines_wait(&(struct mark){{step->timeline, step->number}, step->after}, history_tick(), NULL);
}

void timelines_assume_all_waited(void) {
    FOR_EACH_ACTIVE_TIMELINE(each) wait_for((struct epoch){each, each->last}, history_tick(), NULL);
}

bool timelines_take_progress(void) {
    bool had_progress = has_progress;
    has_progress = false;
    return had_progress;
}
