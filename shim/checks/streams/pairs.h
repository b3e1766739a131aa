/* Pairs of claims that are not ordered. One is a race if they are shown to share a byte, which for a kernel is known
 * only once it has finished. Hold the model's lock. */
#pragma once

#include "checks/streams/steps.h"

void pairs_add(struct step *earlier, uint32_t earlier_claim, struct step *later, uint32_t later_claim);

enum settling {
    SETTLE_KNOWN,   /* those whose steps the program's waits have shown to be finished */
    SETTLE_LOOKING, /* and those that the driver's record shows */
    SETTLE_ALL,     /* and the others are counted as lost */
};

/* It can call CUDA. */
void pairs_settle(enum settling settling);

bool pairs_are_pending(void);

/* How many were found to be races at once, without a footprint. */
uint64_t pairs_found_at_once(void);

/* Whether it is time to settle some although the program has not waited. */
bool pairs_are_piling_up(void);
