/* Finds a byte that two claims share. */
#pragma once

#include "checks/streams/steps.h"

/* One side. A claim that is recorded needs its step's footprint to be fetched. */
struct party {
    const struct step *step;
    const struct claim *claim;
    bool is_only_early; /* what it does before it waits for the kernel ahead of it */
    uint32_t site;      /* set to that of the kernel's access */
};

/* The lowest, or 0 if none can be shown. */
uintptr_t overlap_find(struct party parties[2]);

/* Whether all the bytes of that side are known. */
bool overlap_is_complete(const struct party *party);
