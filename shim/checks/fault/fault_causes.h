/* Why a kernel faulted, as far as its arguments or the driver's words tell. Call it inside lock_run. */
#pragma once

#include "blame/suspects.h"
#include "checks/fault/asserts.h"
#include "diagnose/explanation.h"

/* The finding has its launches, and gets a hint if there is a fix. It then points into `explanation`. `failed` can be
 * null. */
void fault_explain(struct finding *finding, const struct suspects *suspects, const struct failed_assert *failed,
                   struct explanation *explanation);
