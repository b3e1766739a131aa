/* What each scan in the order of a stream was about. Its piece is long gone when its letters are read. */
#pragma once

#include "checks/memory/zone_table.h"

struct ticket {
    struct piece piece;
    struct work_range exposed;
    bool is_unordered; /* work on another stream can have used the memory for a later piece before the scan */
    uint32_t round;    /* of its job; see scanner_call_off_jobs */
    uint32_t number;
};

/* Returns the number for its jobs. Hold lanes_lock. */
uint32_t tickets_issue(const struct ticket *ticket);

/* Says that a capture has work on several streams, so that all of its scans are unordered. */
void tickets_note_fork(uint64_t capture);

/* Adds the pieces that the letters show to be damaged to this array, which can move or be null. They are to be freed.
 * Hold zone_table_lock, and not the lock. */
struct padded **tickets_take_damage(struct zone_table *table, struct padded **damaged, size_t *count);
