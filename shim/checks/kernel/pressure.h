/* Gives up the shadows when the program runs out of memory on the GPU. */
#pragma once

#include "checks/op.h"

/* The handler of the calls that take such memory. */
int pressure_on_demand(struct op *op);

/* The bytes that shadows and tables take on that GPU. */
uint64_t pressure_overhead(int gpu);
