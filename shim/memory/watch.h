/* The patterned ranges of one context. Each has a slot, and one scan compares them all with their patterns.
 *
 * Slots come in pairs: one pair for a block's two zones, and more for its inside once it is freed. A range is filled
 * by work on a stream, and goes into its slot only when the signal after that work has come. Until then its block is
 * pending. Hold watch_lock, unless a function says otherwise, and never the lock. */
#pragma once

#include "memory/padded.h"
#include "memory/scanner.h"

enum { WATCH_PAIRS = SCANNER_SLOTS / 2, WATCH_PAIR_BYTES = 8192 };

struct quarantine {
    struct padded *oldest, *newest;
    size_t pairs;
    size_t brief; /* how many of its blocks stay only until they have been checked */
};

enum watch_state { WATCH_UNTRIED, WATCH_READY, WATCH_REFUSED };

struct watch {
    struct scanner scanner;
    _Atomic enum watch_state state;
    struct padded *pending;
    struct padded *parted; /* by `next_pending`: for watch_remove and free, once their damage is taken */
    size_t parting;
    _Atomic size_t front_pages;   /* how many blocks have one; this needs no lock */
    struct quarantine quarantine; /* see quarantine.h */

    unsigned tag;      /* of the slots that our own stream scans */
    bool is_abandoned; /* a scan with the other tag may be queued */
    double quiet_at;   /* when that one can no longer be at work on a slot that it had read */

    size_t pairs_end, pairs_taken;
    bool is_taken[WATCH_PAIRS];
    uint32_t next_pair[WATCH_PAIRS]; /* of the same block */
    struct padded *owners[WATCH_PAIRS];
};

/* One lock for all contexts. It holds off thread cancellation. Its holder waits for the GPU only within a limit. */
void watch_lock(void);
void watch_unlock(void);

/* Sets it up if need be. Null, and a gap in the coverage, where our kernels cannot run. Call it without watch_lock. */
struct watch *watch_get(struct context *context);

/* Call it once the context has ended, and none of its blocks points here. */
void watch_forget(struct watch *watch);

/* Gives a new block the slots for its zones, or a freed one those for its inside. False if there are too few. */
bool watch_add(struct watch *watch, struct padded *padded);
bool watch_add_inside(struct padded *padded);

/* Afterwards none of our scans touches the block. */
void watch_remove(struct padded *padded);

/* These queue work on `stream`, which is as in scanner.h. Call them without watch_lock. */
bool watch_fill_zones(struct padded *padded, void *stream);
bool watch_signal_free(struct padded *padded, void *stream, bool fills_inside);

/* For a block whose memory goes back in the order of `stream`: its zones are scanned there one last time. */
void watch_part_with(struct padded *padded, void *stream);

static inline bool watch_is_pending(const struct padded *padded) { return padded->awaits_fill || padded->awaits_free; }

/* How much more of this pool is in use than the program holds. */
uint64_t watch_excess_in(const struct watch *watch, const void *pool);

/* Takes note of the signals that have come. */
void watch_settle(struct watch *watch);

/* False if it could not be done in time. */
bool watch_scan(struct watch *watch);

/* Sets the `damage` of the blocks that scans found changed, and returns those: an array to free, or null. */
struct padded **watch_take_damage(struct watch *watch, size_t *count);
