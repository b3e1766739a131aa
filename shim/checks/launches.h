/* The handlers of launches, and of the calls that end a context. */
#pragma once

#include "core/call.h"

int launches_on_launch(struct call *call);
int launches_on_context_end(struct call *call);
