/* The findings of this process: each is written once, when it happens, and counted from then on.
 *
 * A `site` is a hash of all that a check knows before it symbolizes, such as the raw stack and the code. Several
 * sites can turn out to be one place in the source. */
#pragma once

#include "report/finding.h"

/* Reads SUPPRESS, once, and warns of what is wrong with it. Call it inside lock_run. */
void findings_read_suppressions(void);

/* Counts a repeat and returns true, if a finding came from this site before, in the test that is running. */
bool findings_repeat(uint64_t site);

/* Writes the finding if its place is new and no rule suppresses it, else counts it. Call it inside lock_run. */
void findings_add(struct finding *finding, uint64_t site);

/* Sets its id and origin, and returns what findings_add takes for its place. Call it inside lock_run. */
uint64_t findings_identify(struct finding *finding);

/* Whether any output would show a note. If not, a check need not build one. */
bool findings_want_notes(void);

/* How many distinct findings there are. Suppressed ones count in the second alone. */
uint64_t findings_distinct(enum severity severity);
uint64_t findings_suppressed(void);

/* How often errors have happened, repeats included. The second counts suppressed ones too: they still have echoes. */
uint64_t findings_error_events(void);
uint64_t findings_failures(void);

struct finding_tally {
    const struct finding_tally *next;
    char id[FINDING_ID_SIZE];
    uint64_t place; /* see identity_place */
    enum severity severity;
    bool is_suppressed;
    bool is_shown;    /* its text is written, and has not been taken back */
    uint64_t retries; /* how often all its failures have been taken back */
    uint64_t count;
};

/* A pool can fail and retry all day. After this many rounds at one place, a failure's text, and then its record too,
 * is written only once the failure stands. A crash before that loses it, so records go on for much longer. */
enum { ROUNDS_SHOWN = 5, ROUNDS_RECORDED = 1000 };

static inline bool findings_hold_back(const struct finding_tally *tally, uint64_t rounds) {
    return !tally->is_shown && tally->retries >= rounds;
}

/* The steps of report/attempts.h. Call them inside lock_run, but for the second and third, which need only the lock.
 *
 * The first is findings_add without the text, for an error that counts neither in findings_error_events nor for
 * findings_repeat until it is settled. It turns `*site` into what findings_remember takes. If it returns null, the
 * finding has been added in the usual way. */
struct finding_tally *findings_add_unsettled(struct finding *finding, uint64_t *site);
void findings_count_unsettled(struct finding_tally *tally);
void findings_settle(uint64_t times);
void findings_remember(struct finding_tally *tally, uint64_t site);
void findings_take_back(struct finding_tally *tally, uint64_t times);

/* A finding's text, and the writing of it unless the place is shown already. */
const char *findings_text(const struct finding *finding);
void findings_show(struct finding_tally *tally, const char *text);

/* One for each distinct finding. Call it under the lock. */
const struct finding_tally *findings_tallies(void);

/* Call it under the lock, as the process ends. Threads that still run get notes from a CUDA that has shut down, and
 * the end would cut their lines short. Errors and warnings are worth that risk. */
void findings_stop_notes(void);
