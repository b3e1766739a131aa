#include "report/attempts.h"

#include <stdlib.h>

#include "process/fork_guard.h"
#include "process/lock.h"
#include "report/finding_json.h"
#include "report/findings.h"
#include "report/output.h"
#include "report/record.h"
#include "report/stack_text.h"

struct attempt {
    struct attempt *next;
    struct finding_tally *tally; /* null once the end of the process has settled it */
    uint64_t number, site, times;
    char *text, *record; /* of the finding, if it is held back */
    bool is_released;    /* those have been written after all */
    char place[];
};

static struct {
    struct attempt *first;
    uint64_t last_number;
} state;

struct attempt *attempts_add(struct finding *finding, uint64_t site) {
    const char *place = stack_text_place(finding_place(finding));
    struct attempt *attempt = calloc(1, sizeof *attempt + strlen(place) + 1);
    if (!attempt) {
        findings_add(finding, site);
        return NULL;
    }
    finding->attempt = attempt->number = ++state.last_number;
    attempt->tally = findings_add_unsettled(finding, &site);
    if (!attempt->tally) {
        free(attempt);
        return NULL;
    }
    attempt->next = state.first;
    attempt->site = site;
    attempt->times = 1;
    memcpy(attempt->place, place, strlen(place) + 1);
    if (findings_hold_back(attempt->tally, ROUNDS_SHOWN)) attempt->text = strdup(findings_text(finding));
    if (findings_hold_back(attempt->tally, ROUNDS_RECORDED) && output_wants_records())
        attempt->record = strdup(record_line(finding_json(finding, "finding")));
    if (!attempt->tally->is_shown && !attempt->text) findings_show(attempt->tally, findings_text(finding));
    return state.first = attempt;
}

void attempts_repeat(struct attempt *attempt) {
    lock_acquire();
    attempt->times++;
    if (attempt->tally) findings_count_unsettled(attempt->tally);
    lock_release();
}

/* This and `settle` can run in a signal handler, so they leave malloc alone. */
static void release(struct attempt *attempt) {
    if (attempt->record && !attempt->is_released) record_write_line(attempt->record);
    if (attempt->text) findings_show(attempt->tally, attempt->text);
    attempt->is_released = true;
}

static void settle(struct attempt *attempt) {
    release(attempt);
    findings_settle(attempt->times);
}

static void take_back(const struct attempt *attempt, const char *call) {
    struct finding_tally *tally = attempt->tally;
    findings_take_back(tally, attempt->times);
    if (output_wants_records() && (!attempt->record || attempt->is_released)) {
        json_t *record = record_new("retried");
        record_set(record, "attempt", record_unsigned(attempt->number));
        record_set_text(record, "id", tally->id);
        record_set_text(record, "call", call);
        record_set(record, "time", record_time());
        record_write(record);
    }
    tally->retries += !tally->count;
    if (tally->count || !tally->is_shown) return;
    tally->is_shown = false;
    const char *from_now = tally->retries == ROUNDS_SHOWN ? "; from now on it is shown only if it stands" : "";
    output_message(
        "note: the failure at %s no longer counts: a later %s succeeded, and is taken for its retry%s; id %s",
        attempt->place, call, from_now, tally->id);
}

struct ending {
    struct attempt *attempt;
    const char *retried_by; /* or null */
};

static void end(void *data) {
    const struct ending *ending = data;
    struct attempt *attempt = ending->attempt;
    if (attempt->tally && ending->retried_by) {
        take_back(attempt, ending->retried_by);
    } else if (attempt->tally) {
        settle(attempt);
        findings_remember(attempt->tally, attempt->site);
    }
    struct attempt **link = &state.first;
    while (*link != attempt) link = &(*link)->next;
    *link = attempt->next;
    free(attempt->text);
    free(attempt->record);
    free(attempt);
}

void attempts_take_back(struct attempt *attempt, const char *call) { lock_run(end, &(struct ending){attempt, call}); }

void attempts_settle(struct attempt *attempt) { lock_run(end, &(struct ending){attempt, NULL}); }

/* Their threads still hold them. */
void attempts_settle_all(void) {
    for (struct attempt *attempt = state.first; attempt; attempt = attempt->next) {
        if (attempt->tally) settle(attempt);
        attempt->tally = NULL;
    }
}

void attempts_release_all(void) {
    for (struct attempt *attempt = state.first; attempt; attempt = attempt->next) {
        if (attempt->tally) release(attempt);
    }
}

static void forget(void) { state.first = NULL; }

IN_FORKED_CHILD(forget)
