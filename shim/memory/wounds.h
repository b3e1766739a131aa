/* Joins the changed ranges that a scan found into wounds: one long write runs through the zones of several blocks. */
#pragma once

#include "memory/padded.h"

/* A block that the write may have been meant for. */
struct wound_source {
    struct block block; /* of size 0 if there is none */
    enum part part;     /* where the wound lies from it */
    uint64_t distance;  /* from its edge to the farthest changed byte; inside it, the length of the range */
    bool may_go_on;     /* that byte is the last that is watched */
    bool is_own;        /* the wound lies in memory that it holds */
    bool touches;       /* its edge */
};

struct wound {
    const struct padded *padded; /* in whose memory it begins */
    struct span changed;
    struct wound_source usual, other; /* the first is the more common bug */
};

struct wounds {
    struct padded **damaged;
    size_t next, end; /* count parts, not blocks */
};

/* It sorts the blocks. */
struct wounds wounds_in(struct padded **damaged, size_t count);

bool wounds_next(struct wounds *wounds, struct wound *wound);
