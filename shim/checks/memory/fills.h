/* The fills of plain allocations. They are put off until the program's next call that could touch device memory, and
 * then done together on our own stream, with one wait. Never call these under the lock. */
#pragma once

#include "checks/memory/zone_table.h"

/* `which` is of enum unfilled. Hold zone_table_lock. */
void fills_put_off(struct padded *padded, unsigned which);

/* Does those of every context. Call it without zone_table_lock. */
void fills_flush(void);
