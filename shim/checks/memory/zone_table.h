/* The patterned ranges of one context. Each has a slot, and one scan compares them all with their patterns.
 *
 * Slots come in pairs: one pair for an allocation's two zones, and more for its inside once it is freed. A range is
 * filled by work on a stream, and goes into its slot only when the signal after that work has come. Until then its
 * allocation is pending. Hold zone_table_lock, unless a function says otherwise, and never the lock. */
#pragma once

#include "checks/memory/padded.h"
#include "checks/memory/scanner.h"

enum { ZONE_TABLE_PAIRS = SCANNER_SLOTS / 2, ZONE_TABLE_PAIR_BYTES = 8192 };

struct quarantine {
    struct padded *oldest, *newest;
    size_t pairs;
    size_t brief; /* how many of its allocations stay only until they have been checked */
};

enum zone_table_state { ZONE_TABLE_UNTRIED, ZONE_TABLE_READY, ZONE_TABLE_REFUSED };

struct zone_table {
    struct scanner scanner;
    _Atomic enum zone_table_state state;
    atomic_bool has_lost_jobs; /* so that the zones of pieces can hold anything */
    LIST_HEAD(, padded) unfilled;
    struct padded *pending;
    struct padded *parted; /* by `next_pending`: for zone_table_remove and free, once their damage is taken */
    size_t parting;
    _Atomic size_t front_pages;   /* how many allocations have one; this needs no lock */
    _Atomic size_t costly_bytes;  /* of all live allocations; nor does this */
    struct quarantine quarantine; /* see quarantine.h */

    unsigned tag;      /* of the slots that our own stream scans */
    bool is_abandoned; /* a scan with the other tag may be queued */
    double quiet_at;   /* when that one can no longer be at work on a slot that it had read */

    size_t pairs_end, pairs_taken;
    bool is_taken[ZONE_TABLE_PAIRS];
    uint32_t next_pair[ZONE_TABLE_PAIRS]; /* of the same allocation */
    struct padded *owners[ZONE_TABLE_PAIRS];
};

/* One lock for all contexts. It holds off thread cancellation. Its holder waits for the GPU only within a limit. */
void zone_table_lock(void);
void zone_table_unlock(void);

/* Call it as a check starts. */
void zone_table_start(void);

/* Null until zone_table_get has been called for the context. It needs no lock. */
struct zone_table *zone_table_of(const struct context *context);

/* Sets it up if need be. Null, and a gap in the coverage, where our kernels cannot run. Call it without
 * zone_table_lock. */
struct zone_table *zone_table_get(struct context *context);

/* Call it once the context has ended, and none of its allocations points here. */
void zone_table_forget(struct zone_table *table);

/* Gives a new allocation the slots for its zones, or a freed one those for its inside. False if there are too few. */
bool zone_table_add(struct zone_table *table, struct padded *padded);
bool zone_table_add_inside(struct padded *padded);

/* Afterwards none of our scans touches the allocation. */
void zone_table_remove(struct padded *padded);

/* Has its zones scanned from now on. */
void zone_table_arm(const struct padded *padded);

/* Takes it off the list of fills.h, whose fills have failed, are done, or else are queued on our own stream. */
void zone_table_note_filled(struct padded *padded, bool has_failed, bool is_done);

/* These queue work on one of the program's streams. Call them without zone_table_lock. */
bool zone_table_fill_in_order(struct padded *padded, void *stream, bool fills_inside);
bool zone_table_signal_free(struct padded *padded, void *stream, bool fills_inside);

/* For an allocation whose memory goes back in the order of `stream`: its zones are scanned there one last time. */
void zone_table_part_with(struct padded *padded, void *stream);

static inline bool zone_table_is_pending(const struct padded *padded) {
    return padded->awaits_fill || padded->awaits_free;
}

/* How much more of this pool is in use than the program holds. */
uint64_t zone_table_excess_in(const struct zone_table *table, const void *pool);

/* Takes note of the signals that have come. */
void zone_table_settle(struct zone_table *table);

/* False if it could not be done in time. */
bool zone_table_scan(struct zone_table *table);

/* Sets the `damage` of the allocations that scans found changed, and returns those: an array to free, or null. */
struct padded **zone_table_take_damage(struct zone_table *table, size_t *count);
