/* Judges what a call returned: nothing, an echo of something reported, or a finding. */
#pragma once

#include "checks/api/retries.h"
#include "process/call.h"

/* For a call that the program made, if it or a call underneath failed, or its thread awaits a retry. Returns whether it
 * was an error, or has settled an earlier one. */
bool result_check(const struct call *call, int code);

/* For a call that failed underneath another. `log_length` is what the driver's log held before it. */
void result_check_nested(const struct hook *hook, struct call *outermost, int code, size_t log_length);
