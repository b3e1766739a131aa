/* Keeps the plan of each executable graph. */
#pragma once

#include "checks/op.h"
#include "checks/streams/graph_plan.h"

int graph_plans_on_instantiate(struct op *op);
int graph_plans_on_update(struct op *op);
int graph_plans_on_destroy(struct op *op);

/* For each call that changes one node of an executable graph. */
int graph_plans_on_set_node(struct op *op);

/* Null if there is none. Hold the model's lock. */
struct plan *graph_plans_find(void *executable);
