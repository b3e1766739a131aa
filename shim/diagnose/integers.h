/* Sizes and counts that went negative or overflowed. Both return true. */
#pragma once

#include "diagnose/explanation.h"

/* The whole explanation, for a size of this name that is negative if taken as signed. */
bool explain_negative(struct explanation *explanation, enum cause cause, const char *name, uint64_t size);

/* The hint, for a value that is negative if taken as an int. */
bool explain_wrapped_int(struct explanation *explanation, uint32_t value);
