/* Turns a launch of a graph into a step for each node. */
#pragma once

#include "checks/op.h"

int graph_steps_on_launch(struct op *op);
