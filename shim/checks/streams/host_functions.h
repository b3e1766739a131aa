/* A host function can tell the host's threads that its stream has got there, and can wait for them. */
#pragma once

#include "checks/op.h"

/* The handlers of cuLaunchHostFunc and cuStreamAddCallback. */
int host_functions_on_launch(struct op *op);

/* Tells the model of those that have begun or ended. Hold its lock. */
void host_functions_catch_up(void);
