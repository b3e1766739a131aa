#include "checks/streams/gates.h"

#include <stdlib.h>

#include "util/map.h"

enum { ANSWERS_MAX = 8, RELAYS_MAX = 4, VISITS_MAX = 1 << 18 };

struct gate {
    struct step *step;
    struct gate *older, *newer, *next_pending;
    uint64_t ended_at; /* 0 until that is seen */
    bool is_hosts, has_lost_answers;
    size_t answer_count;
    uint64_t answers[ANSWERS_MAX]; /* the last of each timeline */
};

static struct map by_number;
static struct gate *newest, *pending;

/* Of the gates that are forgotten: when the last one ended, and the work that the unfinished ones are part of. */
static uint64_t forgotten_ended_at;
static struct point forgotten_work;

static uint64_t unseen_until;

static void blind_until(const struct step *step) {
    forgotten_ended_at = UINT64_MAX;
    if (point_has_finished(forgotten_work) || forgotten_work.history == step->act.end.history)
        forgotten_work = step->act.end;
}

void gates_add(struct step *step, bool is_hosts) {
    if (newest && newest->step == step) {
        newest->is_hosts |= is_hosts;
        return;
    }
    struct gate *gate = malloc(sizeof *gate);
    if (!gate || !map_put(&by_number, step->number, gate)) {
        free(gate);
        return blind_until(step);
    }
    *gate = (struct gate){step, newest, NULL, pending, .is_hosts = is_hosts};
    if (newest) newest->newer = gate;
    newest = pending = gate;
}

void gates_note_answer(const struct step *step, struct step *answer) {
    struct gate *gate = map_get(&by_number, step->number);
    if (!gate) return;
    size_t at = 0;
    for (; at < gate->answer_count; at++) {
        const struct step *known = steps_get(gate->answers[at]);
        if (known && known->timeline != answer->timeline) continue;
        if (gate->answers[at] >= answer->number) return;
        break;
    }
    gate->has_lost_answers |= at == ANSWERS_MAX;
    if (at == ANSWERS_MAX) return;
    gate->answers[at] = answer->number;
    gate->answer_count = max_u64(gate->answer_count, at + 1);
    answer->holders++;
}

void gates_note_end(uint64_t number, uint64_t time) {
    struct gate *gate = map_get(&by_number, number);
    if (gate && !gate->ended_at) gate->ended_at = time;
}

/* A gate that has no end yet is a host function whose call has not returned. */
void gates_look(uint64_t time) {
    for (struct gate **link = &pending, *gate; (gate = *link);) {
        if (!gate->ended_at && gate->step->act.end.history && steps_has_finished(gate->step, false))
            gate->ended_at = time;
        *link = gate->ended_at ? gate->next_pending : gate;
        if (!gate->ended_at) link = &gate->next_pending;
    }
    if (forgotten_ended_at == UINT64_MAX && point_has_finished(forgotten_work)) forgotten_ended_at = time;
}

void gates_expect_unseen(void) { unseen_until = UINT64_MAX; }

void gates_note_all_ended(void) {
    if (unseen_until == UINT64_MAX) unseen_until = history_tick();
}

bool gates_are_pending(void) { return pending; }

struct search {
    const struct step *first;
    size_t visits;
};

static bool may_precede(struct search *search, const struct step *second, int relays);

static bool may_await(struct search *search, const struct gate *gate, int relays) {
    const struct step *first = search->first;
    bool host_knew = first->waited_at && (!gate->ended_at || first->waited_at < gate->ended_at);
    if (gate->has_lost_answers || (gate->is_hosts && host_knew)) return true;
    for (size_t i = 0; i < gate->answer_count; i++) {
        const struct step *answer = steps_get(gate->answers[i]);
        if (answer &&
            (steps_lead_to(first, answer) || (relays < RELAYS_MAX && may_precede(search, answer, relays + 1))))
            return true;
    }
    return false;
}

static bool may_precede(struct search *search, const struct step *second, int relays) {
    for (const struct gate *gate = newest; gate; gate = gate->older) {
        if (gate->ended_at && gate->ended_at < search->first->time) continue;
        if (++search->visits > VISITS_MAX) return true;
        if (gate->step != search->first && steps_lead_to(gate->step, second) && may_await(search, gate, relays))
            return true;
    }
    return false;
}

bool gates_may_order(const struct step *earlier, const struct step *later) {
    return earlier->time < max_u64(forgotten_ended_at, unseen_until) ||
           may_precede(&(struct search){earlier, 0}, later, 0) || may_precede(&(struct search){later, 0}, earlier, 0);
}

void gates_forget(const struct step *step) {
    struct gate *gate = newest ? map_take(&by_number, step->number) : NULL;
    if (!gate) return;
    for (struct gate **link = &pending; *link; link = &(*link)->next_pending) {
        if (*link != gate) continue;
        *link = gate->next_pending;
        break;
    }
    if (gate->ended_at) forgotten_ended_at = max_u64(forgotten_ended_at, gate->ended_at);
    if (!gate->ended_at) blind_until(step);
    *(gate->newer ? &gate->newer->older : &newest) = gate->older;
    if (gate->older) gate->older->newer = gate->newer;
    free(gate);
}
