/* The `stream-race` finding. */
#pragma once

#include "checks/streams/overlap.h"
#include "state/allocations.h"

struct race {
    struct party parties[2]; /* the earlier one in the host's order comes first */
    uintptr_t address;       /* of a byte that both touch */
    bool is_reused;          /* a pool has given it to another owner in between */
};

/* Hold the model's lock. */
void race_report(const struct race *race);

/* These are for race_report, inside lock_run. */

/* "kernel fill", "cudaMemcpyAsync" or "the host" */
const char *race_subject(const struct step *step);

/* "writes", "reads" and so on. */
const char *race_verb(const struct party *party);

/* "stream 0x55d0" or "the default stream" */
const char *race_stream(const struct step *step);

/* The stack of the step's own line. */
struct stack race_stack(const struct step *step);

/* The call that would order the two, in the API that the program uses. */
const char *race_hint(const struct race *race, const struct allocation *allocation);

/* Both sides as columns, with the last wait between them. */
const char *race_diagram(const struct race *race);
