/* Our kernels in one context, with a stream of their own and the pinned page through which they talk to the host.
 *
 * The program's work can hold that stream up for good: by filling the GPU, or by blocking the hardware queue that they
 * share, with a kernel that waits for the host. So every wait for it has a limit. Never call these under the lock. */
#pragma once

#include "checks/memory/kernel_abi.h"
#include "state/contexts.h"

enum { SCANNER_SLOTS = 1 << 18, ROUNDS_KEPT = 4096 };

struct scanner_page {
    struct cancel_flag cancelled[FILL_BLOCKS_MAX];
    struct round_flag rounds[JOB_BLOCKS_MAX];
    _Atomic uint64_t slots[SCANNER_SLOTS];
    _Atomic uint32_t results[SCANNER_SLOTS];
    _Atomic uint32_t signals[SCANNER_SLOTS];
    struct letter letters[LETTERS_KEPT];
    _Atomic uint32_t found; /* a result is set */
};

struct scanner {
    struct context *context;
    void *stream, *fill, *scan, *upkeep;
    struct scanner_page *page; /* it outlives the context */
    uint64_t page_address;     /* on the GPU */
    double gave_up_after;      /* the longest wait that failed since the stream was last idle, in seconds */
    _Atomic uint32_t round;
    uint32_t letters_read;
    _Atomic uint32_t letters_by_end_of[ROUNDS_KEPT]; /* each round: how many had come */
};

/* Returns a code. Loading the kernels waits for all work in the context. */
int scanner_start(struct scanner *scanner, struct context *context);

/* These queue work and return whether they did. `stream` is one that the program's call in progress names, or null for
 * our own. A signal sets that word of the page once the stream gets there. */
bool scanner_fill(struct scanner *scanner, void *stream, struct fill fills[FILLS_AT_ONCE], size_t count);
bool scanner_scan(struct scanner *scanner, void *stream, size_t first_slot, size_t count, unsigned tag);
bool scanner_signal(struct scanner *scanner, void *stream, size_t signal);

/* Launches the jobs on the program's stream, and returns a code. `round` is null for jobs that are never called off. */
int scanner_run(struct scanner *scanner, void *stream, struct job jobs[JOBS_AT_ONCE], size_t count,
                const uint32_t *round);

/* Begins a new round. A block of an earlier one that has not begun does nothing. One thread at a time calls this. */
void scanner_call_off_jobs(struct scanner *scanner);

/* Whether the letter after that many has come. */
static inline bool scanner_has_letter(const struct scanner *scanner, uint32_t count) {
    return (int32_t)(scanner->page->letters[count % LETTERS_KEPT].number - count) > 0;
}

/* Waits for our own stream, briefly if the program has work running. Hold zone_table_lock for these three. */
bool scanner_wait(struct scanner *scanner);

/* Put these around fills of memory that the program is about to use. The first returns their `cancelled`, or 0 if none
 * can be made now. After the second they are done, or else called off, and it returns false. */
uint64_t scanner_begin_fresh(struct scanner *scanner);
bool scanner_end_fresh(struct scanner *scanner);

/* A block of a kernel that is called off has ended after this long, if it had begun. */
#define SCANNER_GRACE_SECONDS 0.05
