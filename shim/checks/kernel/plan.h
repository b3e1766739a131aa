/* Works out, before any pass runs, what the checks of shared memory and of barriers need in a kernel.
 *
 * Most accesses to shared memory need no test for races, because their phase (ptx/phases.h) has nothing that they can
 * conflict with. A barrier needs none if it is the only one that can end each of its phases. */
#pragma once

#include "checks/kernel/passes.h"
#include "ptx/ordering.h"

/* Fills the room's needs and the omissions, and the fields of each pass that name this file. It fails the arena if
 * nothing is left to check. */
void plan_checks(struct pass *kernel);

/* How racecheck takes an instruction. A fence orders nothing until another thread has read a flag, after which programs
 * often leave out their own. */
static inline struct ordering plan_ordering(const struct pass *pass, const struct ptx_instruction *instruction) {
    struct ordering ordering = ordering_of(instruction);
    if (!pass->out->room.has_fences) return ordering.by == BY_FENCE ? (struct ordering){0} : ordering;
    return !ordering.by && ordering_may_acquire(instruction) ? (struct ordering){BY_FENCE, .acquires = true} : ordering;
}
