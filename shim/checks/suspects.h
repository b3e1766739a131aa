/* The launches that may have been running when something went wrong. This reads the histories and calls no CUDA
 * function, so it works while the driver aborts, too. Call these inside lock_run. */
#pragma once

#include "track/streams.h"

/* One or more launches of the same kernel from the same place, with the same configuration and stream. */
struct suspect {
    struct work work; /* of the newest. A kernel, or a graph whose kernels are not known */
    const struct stream *stream;
    uint64_t position;
    uint64_t launches;
    const char *arguments; /* null if they are not known, or differ */
    bool is_unfinished;    /* for sure: the mark after it has not been written */
    bool in_graph;
    struct site graph_site; /* where its graph was launched, if `work` has the place that put it there */
};

struct suspects {
    struct suspect *items;
    size_t count;
    uint64_t omitted;  /* launches that found no room here */
    bool has_copies;   /* a copy, a set or the like may have been running too */
    bool has_unknown;  /* so may kernels that are not listed */
    bool overflowed;   /* a history had dropped unfinished work */
    uint16_t *by_hash; /* one more than an item's index */
};

/* Adds one piece of work, of this position; for a graph, its kernels. */
void suspects_add_work(struct suspects *suspects, struct stream *stream, uint64_t position, const struct work *work);

/* Those of every context that is not `is_healthy`, likeliest first. */
struct suspects suspects_of_fault(void);

/* Whether they are one launch, or launches that nothing tells apart. */
bool suspects_are_one(const struct suspects *suspects);
