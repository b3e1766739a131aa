/* Joins the changed ranges that a scan found into wounds: one long write runs through the zones of several blocks. */
#pragma once

#include "memory/padded.h"

enum { WOUND_EVIDENCE_WEAK = 1, WOUND_EVIDENCE_STRONG = 2 };

/* A block that the write may have been meant for. */
struct wound_source {
    struct block block; /* of size 0 if there is none */
    uint64_t distance;  /* from its edge to the farthest changed byte; inside a freed block, the length of the range */
    bool may_go_on;     /* that byte is the last that is watched */
    int evidence;       /* weak if the wound lies in its zone, plus strong if it touches its edge */
};

struct wound {
    const struct padded *padded; /* in whose memory it begins */
    struct span changed;
    bool is_inside; /* of that block, which is freed and is `below` */
    struct wound_source below, above;
};

struct wounds {
    struct padded **damaged;
    size_t next, end; /* count parts, not blocks */
};

/* It sorts the blocks. */
struct wounds wounds_in(struct padded **damaged, size_t count);

bool wounds_next(struct wounds *wounds, struct wound *wound);
