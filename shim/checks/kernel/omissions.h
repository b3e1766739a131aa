/* Tells the coverage of the parts of checks that kernels go without. Never call these under the lock. */
#pragma once

#include "checks/kernel/twin.h"

/* It names the first kernel for each reason, which must last. */
void omissions_tell(const struct twin *twin, enum omission omission, const char *reason);

/* For those that the rewriter has made. */
void omissions_tell_all(const struct twin *twin);
