/* Follows a thread whose allocation has run out of memory, to see whether it tries again with success.
 * docs/findings.md says what counts as a retry. Never call these under the lock. */
#pragma once

#include "process/call.h"
#include "process/this_thread.h"
#include "report/attempts.h"

/* Whether the failure is one that a retry can make good. */
bool retries_may_follow(const struct call *call, int code);

/* Counts a repeat and returns true, if the thread awaits a retry of just this allocation, from this site. */
bool retries_repeat(const struct call *call, uint64_t site);

/* `attempt` is the call's finding. */
void retries_await(const struct call *call, uint64_t site, struct attempt *attempt);

void retries_follow(const struct call *call, int code);
