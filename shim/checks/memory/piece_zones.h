/* The life of a piece's red zones. They are filled in the order of its stream, and scanned there when it is freed. One
 * that lives until an inspection goes into the table of zones as well. Never call these under the lock. */
#pragma once

#include "checks/memory/zone_table.h"
#include "state/notices.h"

void piece_zones_on_born(const struct notice *notice);
void piece_zones_on_ended(const struct notice *notice);
void piece_zones_on_context_ended(const struct notice *notice);

/* Puts the zones that are known to be filled into the table. Hold zone_table_lock. */
void piece_zones_arm(struct zone_table *table);

/* Notes which scans of freed pieces are queued. False, and nothing noted, if some are still to be. */
bool piece_zones_mark_scans(void);

/* Whether all of those have finished. */
bool piece_zones_reached_mark(void);
