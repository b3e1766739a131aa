/* Tells the checks what a call returned. */
#pragma once

#include "process/call.h"

/* For a call that the program made, if it or a call underneath failed, or its thread is followed. Returns whether a
 * check found an error. */
bool result_check(struct call *call, int code);

/* For a call that failed underneath another. `log_length` is what the driver's log held before it. */
void result_check_nested(const struct hook *hook, struct call *outermost, int code, size_t log_length);
