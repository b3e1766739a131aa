/* What libraries do on purpose in their own kernels, or without harm. A user could not change it. */
#pragma once

#include "checks/kernel/sighting.h"

/* For a sighting that is not about bounds. */
bool excuses_cover(const struct sighting *sighting);
