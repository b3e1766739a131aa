/* Decides how much of a launch goes into its footprint. Never call it under the lock. */
#pragma once

#include "checks/kernel/checked_launch.h"

/* Fills the block's sampling, by its bounds. Returns the launch's footprint, or null if the twin makes none or memory
 * ran out. The program's call in progress names `stream`, which can be null. */
struct footprint *sampling_prepare(const struct twin *twin, const struct checked_launch *launch, struct stream *stream,
                                   const struct root_values *values, struct launch_block *block);
