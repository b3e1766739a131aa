/* TRACE: a line for each call that the program makes. */
#pragma once

#include "core/call.h"

void trace_call(const struct call *call, int code);
