/* The path of a launch: it is read, enters its stream's history, goes to the driver, and gets its token. */
#pragma once

#include "state/launch.h"

/* The handlers of one launch, and of one on each of several devices. The variant is an enum launch_form. */
int launch_calls_on_launch(struct call *call);
int launch_calls_on_list(struct call *call);

/* Their two halves, for checks to come between. The first returns how many launches it has read. */
size_t launch_calls_read(const struct call *call, struct launch *launches, size_t room);
int launch_calls_submit(struct call *call, struct launch *launches, size_t count);
