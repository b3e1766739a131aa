/* Turns suspects into the `launches` of a finding. Call it inside lock_run. */
#pragma once

#include "blame/suspects.h"
#include "report/finding.h"

#define RUN_IN_SYNC_MODE "run again with CUDACHECK_SYNC=1 (or --sync)"

/* Set the finding's `certain` first. */
void blame_suspects(struct finding *finding, const struct suspects *suspects);
