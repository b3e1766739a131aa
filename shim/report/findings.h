/* The findings of this process: each is written once, when it happens, and counted from then on.
 *
 * A `site` is a hash of all that a check knows before it symbolizes, such as the raw stack and the code. Several
 * sites can turn out to be one place in the source. */
#pragma once

#include "report/finding.h"

/* Reads SUPPRESS, once, and warns of what is wrong with it. Call it inside lock_run. */
void findings_read_rules(void);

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
    enum severity severity;
    bool is_suppressed;
    uint64_t count;
};

/* One for each distinct finding. Call it under the lock. */
const struct finding_tally *findings_tallies(void);

/* Call it under the lock, as the process ends. Threads that still run get notes from a CUDA that has shut down, and
 * the end would cut their lines short. Errors and warnings are worth that risk. */
void findings_stop_notes(void);
