/* TRACE: a line for each call that the program makes. */
#pragma once

#include "process/call.h"

void trace_call(const struct call *call, int code);
