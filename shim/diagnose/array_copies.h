/* What is wrong with the sides of a 2D or 3D copy, and with those that are arrays. */
#pragma once

#include "diagnose/transfer.h"

/* False, with nothing said, where it does not apply. Where the call counts in an array's elements, it converts the
 * transfer's width to bytes. */
bool explain_array_copy(const struct failed_call *failed, struct transfer *transfer, struct explanation *explanation);
