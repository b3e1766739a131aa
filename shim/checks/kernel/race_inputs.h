/* Finds out whether the data that a kernel loads can change which of its accesses race. If not, repeats.h applies. */
#pragma once

#include "checks/kernel/passes.h"

/* Fills `race_inputs` and `has_fixed_races`. Only the kernel itself may have barriers and contested accesses, and it
 * may have no clocks, since what those find depends on timing. */
void race_inputs_find(struct pass *kernel);
