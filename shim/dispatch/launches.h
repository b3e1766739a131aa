/* The handlers of one launch, and of one on each of several devices. The variant is an enum launch_form. */
#pragma once

#include "process/call.h"

int launches_on_launch(struct call *call);
int launches_on_list(struct call *call);
