/* After a GPU core dump, a thread of the driver calls abort. We stand in for that import, and report the fault there:
 * the dump is whole by then, and the histories are still at hand. */
#pragma once

#include <stdbool.h>

/* Call it once the driver is loaded. */
void aborts_listen(void);

/* Does not return if the driver aborts, now or at the end of a dump that it is writing. If one `is_expected`, it gets
 * some seconds to begin. Never call it under the lock. */
void aborts_give_way(bool is_expected);
