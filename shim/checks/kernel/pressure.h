/* Gives up the shadows and the footprints when the program runs out of memory on the GPU. */
#pragma once

#include "checks/op.h"

/* The handler of the calls that take such memory. */
/* Whether a call that has given this code is worth another try, since memory has now gone back. Call it outside
 * device_begin_work. */
bool pressure_relieves(int code);

/* These give the handler, or the remaining checks, such further tries. */
int pressure_run(op_handler *handler, struct op *op);
int pressure_on_demand(struct op *op);

/* The bytes that shadows, tables and footprints take on that GPU. */
uint64_t pressure_overhead(int gpu);
