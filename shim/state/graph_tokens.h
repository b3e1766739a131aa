/* Takes the token of a graph's launch. A graph has a node (layout.h) for each chain of kernels, in a place that depends
 * on its shape. So its first launch is watched: a node near the graph whose generation grows by one is its own.
 * Call these under the lock. */
#pragma once

#include "state/layout.h"

enum { CANDIDATES_MAX = 32 };

struct stream;

/* Where one executable graph has its tokens. Zeroed, that is not known yet. */
struct graph_source {
    uintptr_t node, semaphore;
    struct token last;
    unsigned searches;
};

/* The nodes near a graph, as they were before its launch. */
struct graph_search {
    uint64_t clock;
    size_t count;
    struct candidate {
        uintptr_t node;
        struct token token;
        uint16_t way[2]; /* the words to follow from the graph's handle */
    } candidates[];
};

/* Call it before the launch. It gives null where there is nothing to search for; free the result. */
struct graph_search *graph_token_search(struct graph_source *source, void *handle);

/* Call it after the driver has accepted the launch, with the stream's `submitting` held. The result can lack a slot. */
struct token graph_token_take(struct graph_source *source, const struct graph_search *search, struct stream *stream,
                              bool is_one_kernel);
