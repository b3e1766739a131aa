/* Works out, before any pass runs, what the checks of shared memory and of barriers need in a kernel.
 *
 * Most accesses to shared memory need no test for races, because their phase (ptx/phases.h) has nothing that they can
 * conflict with. A barrier needs none if it is the only one that can end each of its phases. */
#pragma once

#include "checks/kernel/passes.h"

/* Fills the room's needs and the omissions, and the fields of each pass that name this file. It fails the arena if
 * nothing is left to check. */
void plan_checks(struct pass *kernel);
