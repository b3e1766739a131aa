#include "state/progress.h"

#include "process/coverage.h"
#include "process/peek.h"
#include "state/notices.h"

static const double LAG_SECONDS = 0.001;

atomic_bool progress_is_on, progress_of_graphs_is_on;

static const char *_Atomic failure;
static const char *_Atomic partial_failure;

/* The slots of one stream mostly share a cache line. */
NOINLINE enum progress progress_peek(struct slot_reader *reader, struct token token) {
    uintptr_t start = (uintptr_t)token.slot & -sizeof reader->values;
    if (reader->start != start) reader->start = peek(reader->values, start, sizeof reader->values) ? start : 0;
    if (!reader->start) return PROGRESS_UNKNOWN;
    return progress_at(token, reader->values[((uintptr_t)token.slot - start) / sizeof *reader->values]);
}

void progress_switch_on(void) { progress_is_on = progress_of_graphs_is_on = true; }

COLD void progress_give_up(const char *reason) {
    progress_is_on = false;
    if (!atomic_compare_exchange_strong(&failure, &(const char *){NULL}, reason)) return;
    notices_send(NOTICE_PROGRESS_LOST, &(struct notice){.reason = reason});
}

const char *progress_failure(void) { return failure; }

COLD void progress_miss_launch(void) {
    partial_failure = "the driver had no record of them where it keeps the others";
    coverage_add_loss(1, partial_failure, "the progress of some launches");
}

const char *progress_partial_failure(void) { return partial_failure; }

COLD void progress_disagrees(struct token token) {
    static const char reason[] = "the driver's record of progress disagreed with a wait";
    for (double start = seconds_now(); seconds_now() - start < LAG_SECONDS;) {
        if (progress_peek(&(struct slot_reader){0}, token) == PROGRESS_FINISHED) return;
    }
    if (token.kind == TOKEN_OF_KERNEL) {
        progress_give_up(reason);
    } else {
        progress_of_graphs_is_on = false;
        partial_failure = reason;
        coverage_add_gap(reason, "the progress of graphs");
    }
}
