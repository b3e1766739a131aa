#include "checks/streams/model.h"

#include <stdlib.h>

#include "checks/streams/event_marks.h"
#include "checks/streams/gates.h"
#include "checks/streams/host_functions.h"
#include "checks/streams/host_memory.h"
#include "checks/streams/uses.h"
#include "process/coverage.h"
#include "report/findings.h"

enum { CLOCK_BYTES_MAX = 64 << 20, FORGOTTEN_AT_ONCE = 1024 };

STATIC_MUTEX(mutex, RANK_CHECK_CALL);
static bool is_forked;
static uint64_t errors_at_entry;

/* A stream without a record can have passed on any order. */
static void catch_up_on_refusals(void) {
    static uint64_t seen;
    if (seen == streams_refusals()) return;
    seen = streams_refusals();
    coverage_add_gap("more than 2048 streams exist",
                     "races between two waits for all work, where one of the others was used");
    gates_expect_unseen();
    timelines_assume_all_waited();
}

static bool begin(void) {
    errors_at_entry = findings_error_events();
    host_functions_catch_up();
    catch_up_on_refusals();
    return true;
}

bool model_enter(void) {
    if (is_forked) return false;
    mutex_lock(&mutex);
    return begin();
}

bool model_try_enter(void) { return !is_forked && mutex_lock_within(&mutex, 1) && begin(); }

/* What is forgotten counts as waited for, and so is in no race. */
static void forget_oldest(size_t count, const char *reason) {
    uint64_t lost = 0;
    gates_look(history_tick());
    for (size_t i = 0; i < count && steps_oldest(); i++) {
        const struct step *step = steps_oldest();
        lost += !step->waited_at && step->claim_count;
        if (!step->waited_at) timelines_assume_waited(step);
        gates_forget(step);
        steps_drop_oldest();
    }
    if (clock_bytes() > CLOCK_BYTES_MAX) event_marks_tidy();
    if (lost) coverage_add_loss(lost, reason, "races of old operations that were not waited for");
}

static void forget_footprints(size_t excess) {
    pairs_settle(SETTLE_LOOKING);
    size_t count = 0;
    for (const struct step *step = steps_oldest(); step && excess; step = steps_get(step->number + 1), count++)
        excess -= step->act.footprint != NULL;
    forget_oldest(count, "the records of kernels have filled their memory on the GPU");
}

void model_leave(struct call *call) {
    size_t excess = call ? footprint_take_excess() : 0;
    if (excess) forget_footprints(excess);
    if (timelines_take_progress()) host_memory_unwatch_waited();
    if (call && pairs_are_piling_up()) pairs_settle(SETTLE_LOOKING);
    if (call && findings_error_events() > errors_at_entry) call->outermost->found_error = true;
    mutex_unlock(&mutex);
}

static struct step *add_step(struct timeline *timeline, const struct act *act, const struct claim *claims,
                             size_t count) {
    if (steps_count() == STEPS_KEPT || clock_bytes() > CLOCK_BYTES_MAX)
        forget_oldest(FORGOTTEN_AT_ONCE, "only the last 65,536 operations, and 64 MiB of their order, are kept");
    struct step *step = timeline ? timelines_add_step(timeline, act) : NULL;
    if (!step) footprint_free(act->footprint, act->end);
    if (!step || !count || !(step->claims = malloc(count * sizeof *claims))) return step;
    memcpy(step->claims, claims, count * sizeof *claims);
    step->claim_count = (uint32_t)count;
    return step;
}

void model_may_have_waited(const struct mark *mark, uint64_t time) {
    if (timelines_is_spent(mark)) return;
    coverage_add_gap("a flag or a host function can have told the host that it had finished",
                     "races of later operations with some work");
    timelines_wait(mark, time, NULL);
}

/* Once a step has set a flag that the host can see, the host may know that all up to there has finished. */
struct step *model_add(struct timeline *timeline, const struct act *act, const struct effects *effects) {
    struct step *step = add_step(timeline, act, effects->claims, effects->claim_count);
    if (!step) return NULL;
    bool signals = effects->signals_host;
    bool fences = act->footprint && act->footprint->habits & HABIT_FENCES_SYSTEM;
    if (effects->awaits_host) gates_add(step, true);
    for (const struct claim *claim = step->claims; claim < step->claims + step->claim_count; claim++) {
        bool sets =
            claim->touch == TOUCH_SIGNAL || (fences && (claim->touch == TOUCH_WRITE || claim->touch == TOUCH_ATOMIC));
        if (claim->touch == TOUCH_POLL) gates_add(step, host_memory_is_shared(&claim->region));
        signals |= sets && host_memory_is_shared(&claim->region);
    }
    uses_add(step);
    if (signals) model_may_have_waited(&(struct mark){{timeline, step->number}, step->after}, history_tick());
    if (!signals) host_memory_watch(step);
    return step;
}

struct step *model_add_hosts(const struct act *act, struct claim claim) {
    static struct timeline *host;
    if (!host) host = timelines_take(NULL, false);
    struct step *step = add_step(host, act, &claim, 1);
    if (step) uses_add(step);
    if (step) timelines_assume_waited(step);
    return step;
}

void model_waited(struct mark *mark, const struct link *link) {
    uint64_t time = history_tick();
    timelines_wait(mark, time, link);
    timelines_release(mark);
    gates_look(time);
    host_memory_count_losses();
    pairs_settle(SETTLE_KNOWN);
}

static void note_fork(void) { is_forked = steps_count() > 0; }

IN_FORKED_CHILD(note_fork)
