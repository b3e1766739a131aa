/* The calls that put kernels into an executable graph. The program's own graph holds the twins only for the length of
 * the call, so the program never sees one. */
#pragma once

#include "checks/op.h"

int graph_calls_on_instantiate(struct op *op);
int graph_calls_on_update(struct op *op);
int graph_calls_on_set_kernel(struct op *op);
int graph_calls_on_set_child(struct op *op);
int graph_calls_on_set_any(struct op *op);
int graph_calls_on_destroy(struct op *op);
int graph_calls_on_set_transfer(struct op *op);
