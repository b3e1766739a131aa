/* Turns launches into the `launches` of a finding. Call these inside lock_run. */
#pragma once

#include "report/finding.h"
#include "track/launch.h"

/* Blames every launch that is not known to have finished, and says whether that leaves one that is surely guilty.
 * Returns whether work that is no kernel, such as a copy, could have faulted too. */
bool suspects_blame_pending(struct finding *finding);

/* Blames one launch; for a graph, its kernels. */
void suspects_blame_launch(struct finding *finding, const struct launch *launch);
