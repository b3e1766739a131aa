/* Seeds for the targets that read PTX. */
#pragma once

#include "util/bytes.h"

extern const char SEED_PTX[];

/* Visits fat binaries with that text, in each kind of compression, and the small images that `make test` has built. */
void images_each_seed(void (*visit)(struct bytes image));
