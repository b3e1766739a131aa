/* Which ranks have reported, for each job. Zeroed, it knows none. */
#pragma once

#include <jansson.h>

#include "core/map.h"

struct jobs {
    bool is_one_host; /* the records are those of a wrapper's own descendants */
    struct job_ranks *first;
    struct map by_key;
    size_t bytes;
};

void jobs_add_start(struct jobs *jobs, const json_t *record);

/* As in "rank 3, of 4", for the first few jobs that lack any. Null if none does. */
const char *jobs_missing_ranks(const struct jobs *jobs);
