/* The files of core dumps. One that has been reported leaves the wrapper's folder, and so the wrapper knows that those
 * left have not been. */
#pragma once

#include <stdatomic.h>

#include "util/base.h"

/* Where KEEP_DUMP puts the dump of a process, in scratch memory. Null if it is not set. */
const char *dump_files_place(long pid);

/* Moves the dump to that place, or removes it if that is null. Call it inside lock_run. */
void dump_files_put_away(const char *dump, const char *place);

/* How long a dump may take to begin, or to grow. */
enum { DUMP_TIMEOUT_SECONDS = 3 };

#define DUMP_NAP_SECONDS 0.01

/* Whether a dump is still being written goes by its size, since a file server's clock can be off. Zeroed, it has seen
 * nothing. */
struct growth {
    _Atomic int64_t size;
    _Atomic double seen_at;
};

/* True for a file that is new to `growth`, or has lately been seen to change its size. */
bool growth_goes_on(struct growth *growth, const char *path);
