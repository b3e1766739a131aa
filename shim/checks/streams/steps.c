#include "checks/streams/steps.h"

#include <stdlib.h>

static struct step *ring;
static uint64_t oldest = 1, end = 1;

struct step *steps_add(void) {
    if (!ring && !(ring = malloc(STEPS_KEPT * sizeof *ring))) return NULL;
    struct step *step = &ring[end % STEPS_KEPT];
    *step = (struct step){.number = end++, .time = history_tick()};
    prefetch(&ring[(end + 1) % STEPS_KEPT], sizeof *step);
    return step;
}

struct step *steps_get(uint64_t number) {
    return number >= oldest && number < end ? &ring[number % STEPS_KEPT] : NULL;
}

struct step *steps_oldest(void) {
    return steps_get(oldest);
}

size_t steps_count(void) { return end - oldest; }

static void empty(struct step *step) {
    clock_release(step->after);
    footprint_free(step->act.footprint, step->act.end);
    free(step->claims);
    step->after = NULL;
    step->act.footprint = NULL;
    step->claims = NULL;
    step->claim_count = 0;
}

void steps_drop_oldest(void) { empty(&ring[oldest++ % STEPS_KEPT]); }

void steps_tidy(struct step *step) {
    if (step->waited_at && !step->holders) empty(step);
}

bool steps_are_ordered(const struct step *first, const struct step *second) {
    if (first->number >= second->number) return false;
    return first->timeline == second->timeline || (first->waited_at && first->waited_at < second->time) ||
           clock_get(second->after, first->timeline) >= first->number;
}

bool steps_has_finished(const struct step *step, bool looks) {
    if (looks && !point_has_finished(step->act.end)) history_read_progress(step->act.end.history);
    return point_has_finished(step->act.end);
}
