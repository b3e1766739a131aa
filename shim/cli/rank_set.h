/* A set of ranks. Zeroed, it is empty. */
#pragma once

#include "util/base.h"

enum { RANKS_MAX = 1 << 20 };

struct rank_set {
    uint8_t *bits; /* from malloc */
    size_t bytes;
    size_t count;
};

/* A negative rank is none. Exits if it is not below RANKS_MAX. */
void rank_set_add(struct rank_set *set, long rank);

bool rank_set_has(const struct rank_set *set, long rank);

/* "rank 3", or "997 ranks: 0-6, 10-999". */
const char *rank_set_text(const struct rank_set *set);
