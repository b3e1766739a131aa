/* What the checks that are on need tracked, beyond each stream's history. They set these as they start. */
#pragma once

#include <stdatomic.h>

#include "util/base.h"

extern struct needs {
    bool tokens;            /* of the driver's record of progress (progress.h) */
    bool marks;             /* between launches that differ (marks.h) */
    bool start_times;       /* each launch shows when it starts and ends, by marks where it has no token */
    bool graph_marks;       /* around each node of a graph (graph_marks.h) */
    bool finished_launches; /* they stay in their history until history_check lets them go */
    bool code;              /* the PTX of each module stays at hand (modules.h) */
    atomic_bool proof;      /* a synchronization does not clear work (probes.h); this one can be set at any time */
} needs;
