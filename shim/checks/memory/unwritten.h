/* Counts the bytes that a copy has brought to the host and that nothing wrote. */
#pragma once

#include "diagnose/transfer.h"

struct unwritten {
    uint64_t bytes;  /* without padding */
    uintptr_t first; /* on the device */
};

/* Padding is told by its shape; docs/memory.md has the rules. `shadow` is that of a struct shadow_answer. Without
 * it, the bytes are those that still hold the pattern of a new allocation. */
struct unwritten unwritten_count(const struct transfer *transfer, bool is_pitched, const uint8_t *shadow);
