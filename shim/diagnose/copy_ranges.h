/* The `out-of-range` cause of a copy or a memset. Each returns false, with nothing said, where it does not apply. */
#pragma once

#include "diagnose/transfer.h"

/* A size that is negative if taken as signed. */
bool explain_negative_size(const struct transfer *transfer, struct explanation *explanation);

/* For a side whose pointer lies in a live allocation. */
bool explain_overrun(const struct transfer *transfer, const struct side *side, const struct pointer *pointer,
                     struct explanation *explanation);

/* For a side that is a device variable. */
bool explain_symbol_overrun(const struct transfer *transfer, const struct side *side, struct explanation *explanation);

/* For a side whose pointer lies in no allocation, but close to one. */
bool explain_near_miss(const struct transfer *transfer, const struct side *side, struct explanation *explanation);
