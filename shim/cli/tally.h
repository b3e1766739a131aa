/* What the records of a whole job add up to. */
#pragma once

#include "cli/flags.h"
#include "cli/jobs.h"
#include "cli/kernel_tally.h"
#include "cli/merge.h"
#include "cli/name_list.h"
#include "cli/unsettled.h"
#include "report/suppressions.h"

struct tally {
    struct suppressions *rules;
    struct map judgements; /* see plugin.h */
    struct merge findings;
    struct unsettled unsettled;
    struct jobs jobs;
    struct kernel_tally kernels;
    struct name_list layers, checks;
    struct name_list gap_reasons, gaps[NAME_LIST_KEPT]; /* what went unchecked, for each reason */
    uint64_t dropped[NAME_LIST_KEPT];                   /* and how many things a bound dropped */
    struct name_list unfinished;                        /* processes that left no summary */
    struct name_list empty_files;
    uint64_t processes, summaries, calls, launches;
    const char *incomplete; /* why errors may be missing, or null */
    bool is_cut_short;      /* a rank, or a process that is no rank, left no summary */
    bool may_lack_dump;     /* a process was cut off before a fault could show */
    bool has_context, any_in_sync_mode, any_outside_sync_mode;
    bool has_retries, filled_fresh, filled_freed;

    struct map running;
    struct process *oldest, *newest;
    size_t running_bytes;
    uint64_t running_without_rank;
    bool has_error_record, has_error_count;
};

/* Of the program that the wrapper ran, from the file that environment_prepare named. Each exits if it cannot read. */
struct tally *tally_collected(const char *path, const struct request *request, struct suppressions *rules);

/* Of saved reports. `*signal` becomes the one that stopped the reading, or 0. */
struct tally *tally_saved(const struct request *request, struct suppressions *rules, int *signal);

struct tally *tally_empty(struct suppressions *rules);
