/* The `overrun` finding for a copy or a memset that leaves its piece. CUDA sees only the segment, and allows it. */
#pragma once

#include "checks/op.h"

/* Call it before the call is made. Never call it under the lock. */
void piece_copies_check(const struct op *op);
