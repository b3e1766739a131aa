/* Findings that their process may yet take back, with a `retried` record. Zeroed, there are none. */
#pragma once

#include "cli/process.h"

struct unsettled {
    struct held *oldest;
    size_t bytes;
};

/* Gets a finding that stands. `process` is a copy. */
typedef void unsettled_taker(const json_t *record, const char *line, const struct process *process, void *data);

void unsettled_add(struct unsettled *unsettled, const json_t *record, const char *line, const struct process *process);

/* Drops the finding that this `retried` record names. */
void unsettled_take_back(struct unsettled *unsettled, const json_t *record);

/* Hands over those of the process that wrote `record`, or all if it is null. */
void unsettled_settle(struct unsettled *unsettled, const json_t *record, unsettled_taker *take, void *data);

/* Hands over the oldest, as long as they take more memory than they may. */
void unsettled_trim(struct unsettled *unsettled, unsettled_taker *take, void *data);
