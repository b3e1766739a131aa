/* Turns launches of kernels into steps. */
#pragma once

#include "checks/op.h"
#include "checks/streams/model.h"

int launch_steps_on_kernels(struct op *op);

/* Adds the step of a kernel whose act has a footprint. Hold the model's lock. */
void launch_steps_add_recorded(struct timeline *timeline, const struct act *act);
