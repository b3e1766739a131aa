/* A faulted launch that gave no dynamic shared memory to a kernel that uses some. */
#pragma once

#include "diagnose/bad_arguments.h"

/* False, with nothing said, unless the kernel's PTX shows that. Whether the kernel came to such an access is not known,
 * so this is never sure. It calls no CUDA function. Call it inside lock_run. */
bool explain_no_dynamic_shared(const struct faulted_launch *launch, struct explanation *explanation);
