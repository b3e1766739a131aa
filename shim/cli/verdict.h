/* Whether the job passes, and why not. */
#pragma once

#include "cli/run.h"
#include "cli/tally.h"

/* All that the summary and the files are made of. */
struct verdict {
    const struct request *request;
    const struct tally *tally;
    int status;       /* the wrapper's */
    bool has_passed;  /* which --exitcode=0 does not change */
    bool is_complete; /* the program ran to its end, and all that it reported was read */
    bool has_checked_enough, has_program_failed;
    const char *text; /* "failed: 2 errors" */
    const char *missing_ranks;
};

struct verdict verdict_on(const struct tally *tally, const struct request *request, struct outcome outcome);

/* What it becomes when cudacheck itself has failed. */
struct verdict verdict_on_failure(struct verdict verdict, const char *why);

static inline bool verdict_fails_on(const struct request *request, enum severity severity) {
    return severity == SEVERITY_ERROR || (severity == SEVERITY_WARNING && request->strict_warnings);
}

static inline bool verdict_shows(const struct request *request, enum severity severity) {
    return severity != SEVERITY_NOTE || request->options.verbose;
}
