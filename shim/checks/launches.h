/* The handler of launches. Its variant is an enum launch_form. */
#pragma once

#include "core/call.h"

int launches_on_launch(struct call *call);
