/* The claims of the steps that the host has not waited for, by allocation. Hold the model's lock. */
#pragma once

#include "checks/streams/steps.h"

/* Pairs each of the step's claims with those of earlier steps that it is not ordered with and may conflict with. Unless
 * it is the host's, they are then kept for later steps. */
void uses_add(struct step *step);

/* Call it once the allocation that starts there is freed. */
void uses_forget(uintptr_t start);
