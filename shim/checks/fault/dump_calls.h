/* The calls that can switch core dumps on for one context. */
#pragma once

#include "checks/op.h"

/* The handler of cuCoredumpSetAttribute. */
int dump_calls_on_attribute(struct op *op);

/* The handlers of OP_CREATE_CONTEXT, and of the calls that set a context's flags. */
int dump_calls_on_create(struct op *op);
int dump_calls_on_flags(struct op *op);
