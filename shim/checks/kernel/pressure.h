/* Gives up the shadows when the program runs out of memory on the GPU. */
#pragma once

#include "checks/op.h"
#include "diagnose/explanation.h"

/* The handler of the calls that take such memory. */
int pressure_on_demand(struct op *op);

/* For one that has failed all the same. */
void pressure_explain(const struct failed_call *failed, struct explanation *explanation);
