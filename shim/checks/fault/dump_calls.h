/* The calls that can switch core dumps on for one context. */
#pragma once

#include "process/call.h"

/* The handler of cuCoredumpSetAttribute. */
int dump_calls_on_attribute(struct call *call);

/* The handlers of the calls that take a context's flags. The variant of the first is the context's kind. */
int dump_calls_on_create(struct call *call);
int dump_calls_on_flags(struct call *call);
