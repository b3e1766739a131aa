/* What begins when CUDA does. A process that never starts it is left as it is. */
#pragma once

#include "process/call.h"

/* The handler of cuInit. */
int start_on_init(struct call *call);
