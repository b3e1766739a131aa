/* Joins the changed ranges that a scan found into corruptions, one for each write: a long write runs through the zones
 * of several allocations. */
#pragma once

#include "checks/memory/padded.h"

/* An allocation that the write may have been meant for. */
struct corruption_source {
    struct allocation allocation; /* of size 0 if there is none */
    enum part part;               /* where the corruption lies from it */
    uint64_t distance;            /* from its edge to the farthest changed byte; inside it, the length of the range */
    bool may_go_on;               /* that byte is the last that is watched */
    bool is_own;                  /* the corruption lies in memory that it holds */
    bool touches;                 /* its edge */
};

struct corruption {
    const struct padded *padded; /* in whose memory it begins */
    struct span changed;
    struct corruption_source usual, other; /* the first is the more common bug */
};

struct corruptions {
    struct padded **damaged;
    size_t next, end; /* count parts, not allocations */
};

/* It sorts the allocations. */
struct corruptions corruptions_in(struct padded **damaged, size_t count);

bool corruptions_next(struct corruptions *corruptions, struct corruption *corruption);
