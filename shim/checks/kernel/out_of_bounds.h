/* The `overrun` and `use-after-free` findings that are made inside a kernel. */
#pragma once

#include "checks/kernel/verdict.h"
#include "diagnose/failure.h"

/* What tells its finding from others: the launch's place, the line and the kind. */
uint64_t out_of_bounds_key(const struct verdict *verdict);

/* `noticed` has the call in progress, or none. Never call it under the lock. */
void out_of_bounds_report(const struct verdict *verdict, const struct failure *noticed, const struct gpu *gpu);

/* Gives a finding about this launch the access and its place in the kernel. Call it inside lock_run. */
void out_of_bounds_locate(const struct verdict *verdict, struct finding *finding);

/* See sighting_line. */
uint64_t out_of_bounds_line(const struct verdict *verdict);
