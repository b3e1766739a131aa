/* The freed allocations of one context whose memory is still held, oldest first. Most are filled with the pattern, and
 * stay until newer ones push them out. The others are brief: they stay only until their zones have been checked. Hold
 * zone_table_lock, unless a function says otherwise. */
#pragma once

#include "checks/memory/zone_table.h"

/* Whether the freed allocation can be kept, and so has got slots for its inside. */
bool quarantine_make_room(struct padded *padded);

/* Call it once the work that frees the allocation is queued. */
void quarantine_add(struct padded *padded);

/* Whether quarantine_take would give anything. */
bool quarantine_is_due(const struct zone_table *table, bool takes_all);

/* Takes allocations out of the table, and puts them before `taken`, which is a list by `next_freed`. Pending ones stay.
 */
struct padded *quarantine_take(struct zone_table *table, bool takes_all, struct padded *taken);

/* Takes out the oldest, if there is no room for this one and cuMemFree can free that. Else null. */
struct padded *quarantine_take_for(const struct padded *freed);

/* Gives the memory of such a list back to the driver, and frees the records. It waits for no work, but for that of
 * `may_wait_for`, which can be null. Call it without zone_table_lock. */
void quarantine_release(struct padded *taken, const struct context *may_wait_for);
