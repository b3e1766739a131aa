/* Whether a dump is still being written. It goes by the size, since a file server's clock can be off. */
#pragma once

#include <stdatomic.h>

#include "util/base.h"

/* How long a dump may take to begin, or to grow. */
enum { DUMP_TIMEOUT_SECONDS = 3 };

#define DUMP_NAP_SECONDS 0.01

/* Zeroed, it has seen nothing. */
struct growth {
    _Atomic int64_t size;
    _Atomic double seen_at;
};

/* True for a file that is new to `growth`, or has lately been seen to change its size. */
bool growth_goes_on(struct growth *growth, const char *path);
