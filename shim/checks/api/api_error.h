/* The `api-error` finding: a call that failed for a reason of its own. */
#pragma once

#include "process/call.h"

void api_error_report(const struct call *call, int code);
