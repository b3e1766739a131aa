/* Pieces of a sentence, by value: explanations call CUDA, so they cannot run under the lock and use its memory. */
#pragma once

#include "state/allocations.h"

struct phrase {
    char chars[320]; /* what does not fit is cut off */
};

struct phrase phrase(const char *format, ...) PRINTF_LIKE(1, 2);

/* "main (add.cu:27)". See stack_trim for `kernel`. */
struct phrase phrase_of_site(struct site site, const char *kernel);

/* "the 4000-byte allocation made at main (add.cu:27)" */
struct phrase phrase_of_allocation(const struct allocation *allocation);

/* "by cudaFree at main (add.cu:31)" */
struct phrase phrase_of_release(const struct release *release);

/* "1 byte", "4000 bytes" or "1073741824 bytes (1.0 GiB)" */
struct phrase phrase_of_size(uint64_t size);
