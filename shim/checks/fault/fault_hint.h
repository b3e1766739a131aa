/* What to do about a fault. Call it inside lock_run. */
#pragma once

#include "report/finding.h"

/* The finding is complete but for this; the hint that it has is the fix for its cause. `doubt` says why the guilty one
 * may be none of its launches, and `symbol` is the guilty kernel's. Each can be null. */
const char *fault_hint(const struct finding *finding, const char *doubt, const char *symbol, bool has_ptx);
