/* Which ranks have reported, for each job. Zeroed, it knows none. */
#pragma once

#include <jansson.h>

#include "util/map.h"

struct jobs {
    bool is_one_host; /* the records are those of a wrapper's own descendants */
    struct job_ranks *first;
    struct map by_key;
    size_t bytes;
};

/* Returns the job that expects the record's rank, or null. */
struct job_ranks *jobs_add_start(struct jobs *jobs, const json_t *record);

void jobs_add_summary(struct jobs *jobs, struct job_ranks *job, long rank);

/* Whether each rank that has started has a summary, from any of its processes. */
bool jobs_have_finished(const struct jobs *jobs);

/* As in "rank 3, of 4", for the first few jobs that lack any. Null if none does. */
const char *jobs_missing_ranks(const struct jobs *jobs);
