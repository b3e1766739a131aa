/* What can be known of a kernel that was not rewritten, from its name and its arguments. Never call it under the lock.
 */
#pragma once

#include "checks/streams/steps.h"

enum { CONVENTION_CLAIMS_MAX = 48 };

/* Returns how many it wrote. The arguments are in either of the driver's two forms, and `site` is the launch's. */
size_t conventions_claims(const struct kernel *kernel, void *const *arguments, void *const *extra, struct site site,
                          struct claim claims[CONVENTION_CLAIMS_MAX]);

/* The same for the first launch of a library's call whose operands are known; else 0. */
size_t conventions_take_operands(struct claim claims[CONVENTION_CLAIMS_MAX]);

/* Call it as the check starts. */
void conventions_start(void);
