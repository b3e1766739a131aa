/* The launches that may have been running when something went wrong. This reads the histories and calls no CUDA
 * function, so it works while the driver aborts, too. Call these inside lock_run. */
#pragma once

#include "blame/bystanders.h"

/* One or more launches of the same kernel from the same place, with the same configuration and stream. */
struct suspect {
    struct work work; /* of the newest. A kernel, or a graph whose kernels are not known */
    const struct stream *stream;
    uint64_t position;
    uint64_t launches;
    uint64_t first_order;  /* of the oldest */
    const char *arguments; /* null if they are not known, or differ */
    bool is_unfinished;    /* for sure: by its token, or as the mark after it has not been written */
    bool has_ended;        /* it is a suspect only because it can have had a bystander */
    bool in_graph;
    bool is_librarys;       /* a framework's or NVIDIA's kernel, which is less often at fault than the user's */
    bool points_there;      /* an argument points into the allocation that was written to */
    struct site graph_site; /* where its graph was launched, if `work` has the place that put it there */
};

/* Positions in the history of one stream. Zeroed, it says nothing. */
struct work_range {
    const struct stream *stream;
    uint64_t first, end;
    bool is_alone; /* no other stream had work meanwhile */
};

/* A write that changed memory around an allocation, or in a freed one. */
struct stray_write {
    const struct context *context; /* whose memory it is */
    uintptr_t start, end;          /* of the allocation */
    struct work_range exposed;     /* the rest of that stream's work is innocent */

    /* For a write into a freed allocation. Earlier work is innocent if the free waited for it, or was queued behind it.
     */
    uint64_t freed_at; /* by history_clock */
    bool free_waited;
    const struct stream *freed_on;
};

/* What else is known of the guilty launch. */
struct sieve {
    bool (*passes)(const struct suspect *suspect, const void *data);
    const void *data;
};

enum { HEALTHY_MAX = 64 };

struct fault_scope {
    int code;
    size_t healthy_count;
    const struct context *healthy[HEALTHY_MAX]; /* those that were seen to work still */
};

struct suspects {
    const struct sieve *sieve;
    const struct stray_write *write; /* what they are suspected of; null for a fault */
    int code;                        /* of the fault */
    struct bystanders bystanders;
    struct suspect *items;
    size_t count;
    uint64_t omitted;      /* launches that found no room here */
    bool has_copies;       /* a copy, a memset or the like may have been running too */
    bool has_safe_copies;  /* or one whose memory cannot have gone, which counts only where no launch was running */
    bool has_copies_there; /* a copy or a memset can have gone to the allocation of the stray write */
    bool is_inconsistent;  /* the tokens of a stream do not fit its order */
    bool has_unknown;      /* so may kernels that are not listed */
    bool overflowed;       /* unfinished work was dropped, or had no history */
    uint64_t lost;         /* how much the histories dropped */
    uint16_t *by_hash;     /* one more than an item's index */
};

/* Adds one piece of work, of this position; for a graph, its kernels. */
void suspects_add_work(struct suspects *suspects, struct stream *stream, uint64_t position, const struct work *work);

/* Those of every context that is not healthy, likeliest first. The sieve can be null. */
struct suspects suspects_of_fault(const struct fault_scope *fault, const struct sieve *sieve);

/* Those since the red zones were last checked, likeliest first. */
struct suspects suspects_of_write(const struct stray_write *write);

/* Whether OptiX is loaded, whose launches we do not see. */
bool suspects_may_be_optix(void);

/* Whether they are one launch, or launches that nothing tells apart. */
bool suspects_are_one(const struct suspects *suspects);
