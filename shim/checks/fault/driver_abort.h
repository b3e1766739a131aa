/* After a GPU core dump, a thread of the driver calls abort. We stand in for that import, and report the fault there:
 * the dump is whole by then, and the histories are still at hand. */
#pragma once

#include <stdbool.h>

/* Call it once the driver is loaded. */
void driver_abort_listen(void);

/* Waits for the driver's abort, if that is under way or a dump is being written. If one `is_expected`, it gets some
 * seconds to begin. Never call it under the lock. */
void driver_abort_give_way(bool is_expected);
