/* Within a phase, a fence orders an access only if that comes before it, and the other one after the read of a flag. */
#pragma once

#include "ptx/phases.h"

enum fence_side { BEFORE_RELEASE = 1, AFTER_ACQUIRE = 2 };

/* Sets the sides of each instruction of the phase, by its position. */
void fences_find_sides(const struct ptx_function *kernel, const struct phase *phase, uint8_t *sides);
