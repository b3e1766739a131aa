/* The arithmetic of floats and doubles in machine code. Its encoding is the same from sm_70 to sm_120. */
#pragma once

#include "util/bytes.h"

/* A product with a predicate does not count, since a division scales its operands with those. */
enum machine_float { MACHINE_SUM = 1, MACHINE_PRODUCT = 2, MACHINE_FUSED = 4 };

/* The sum of those that the instructions have. */
uint8_t machine_floats_in(struct bytes code);
