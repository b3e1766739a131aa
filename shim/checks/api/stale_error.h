/* The `stale-error` warning: the runtime's last error, read by another module than the one whose call set it. */
#pragma once

#include "process/call.h"

/* Call it for each call of the runtime that failed, other than those that read the last error. A failure that
 * was no error may be cleared at once by any module, such as a helper of the program's. */
void stale_error_note(const struct call *call, int code, bool is_error);

/* Call it where one of those returned an error that was seen before. */
void stale_error_check(const struct call *call, int code);
