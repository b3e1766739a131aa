/* Finds the driver's layout (layout.h), once in a process, with work of our own on streams of our own. That work is
 * a memset with a pitch, which the driver runs as a kernel, so that nothing has to be compiled or loaded. */
#pragma once

#include "process/call.h"

/* The handler of the calls that give the program a context, which is still idle then. The variant is its kind. */
int calibration_on_context(struct call *call);
