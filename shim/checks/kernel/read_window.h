/* The code that tests reads against their shadows. Neighbouring reads share one branch, which comes after the last of
 * them so that their loads overlap as before. */
#pragma once

#include "checks/kernel/reads.h"

enum { WINDOW_READS_MAX = 64, WINDOW_RUNS_MAX = 10 };

#define PENDING_SLOTS "cudacheck_pending"

struct read_window {
    struct views *views;
    const struct reads *all;
    const char *is_tainted; /* the predicate that the thread's slots are in use */

    size_t count, run_count;
    struct {
        const struct read *read;
        size_t run;
    } reads[WINDOW_READS_MAX];
    struct read_run { /* the reads through one base, at whole words from each other */
        const struct read *read;
        struct spot spot;
        int64_t first, last;
        struct shadow_place place;
    } runs[WINDOW_RUNS_MAX];
};

/* The window must have room. It emits what must come before the read. */
void read_window_add(struct read_window *window, struct arena_text *code, const struct read *read);

static inline bool read_window_is_full(const struct read_window *window) {
    return window->count + 2 > WINDOW_READS_MAX || window->run_count + 2 > WINDOW_RUNS_MAX;
}

/* Emits the tests, and empties it. */
void read_window_close(struct read_window *window, struct arena_text *code);

/* The site of a read's violation. */
const char *read_window_site(struct pass *pass, struct arena_text *code, const struct read *read);
