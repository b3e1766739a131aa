/* What the host and the kernels of kernels.ptx agree on. */
#pragma once

#include <stdint.h>

/* A pattern's word depends on its address. So a kernel that copies from one red zone to another changes it. */
struct pattern {
    uint32_t fixed, varying; /* bits */
};

/* No byte is 0, and floats of every width are negative and modest: doubling, adding 1 and clamping at 0 all show. */
#define PATTERN_ZONE ((struct pattern){0xc080c080, 0x013f013f})

/* Floats of every width are tiny, like the zeros that fresh memory mostly holds. */
#define PATTERN_UNWRITTEN ((struct pattern){0x88108810, 0x07ef07ef})

static inline uint32_t pattern_word(struct pattern pattern, uintptr_t address) {
    uint32_t hash = (uint32_t)(address >> 2) * 0x9e3779b1;
    return ((hash ^ hash >> 15) & pattern.varying) | pattern.fixed;
}

static inline uint8_t pattern_byte(struct pattern pattern, uintptr_t address) {
    return (uint8_t)(pattern_word(pattern, address) >> address % 4 * 8);
}

struct span {
    uint64_t start, end;
};

/* cudacheck_fill(cancelled, fills[FILLS_AT_ONCE]). Reads of one word on the host take turns, at a microsecond each, so
 * each block has a flag of its own. `cancelled` can be null. */
enum { FILLS_AT_ONCE = 2, FILL_BLOCKS_MOST = 1024 };

struct fill {
    struct span span;
    struct pattern pattern;
    uint64_t pitch, width; /* unless the pitch is 0, the words past the width of each row are cleared instead */
};

struct cancel_flag {
    _Alignas(32) uint32_t is_set;
};

/* cudacheck_scan(found, slots, results, count, tag, pattern.fixed, pattern.varying) skips the slots of other tags. A
 * slot is one word, so that the GPU never reads half of a change. */
enum { SLOT_ADDRESS_BITS = 48, SLOT_TAG_SHIFT = 62 };

static inline uint64_t slot_of(struct span span, uint64_t tag) {
    return span.start | (span.end - span.start) << SLOT_ADDRESS_BITS | tag << SLOT_TAG_SHIFT;
}

static inline uint64_t slot_tag(uint64_t slot) { return slot >> SLOT_TAG_SHIFT; }

static inline struct span slot_span(uint64_t slot) {
    uint64_t start = slot & ((UINT64_C(1) << SLOT_ADDRESS_BITS) - 1);
    return (struct span){start, start + (slot << 2 >> (SLOT_ADDRESS_BITS + 2))};
}

/* A result is 0, or has the offset of the first changed byte in its low half, and of the end of the last in its high.
 */
static inline struct span result_span(uint64_t slot, uint32_t result) {
    return (struct span){slot_span(slot).start + (result & 0xffff), slot_span(slot).start + (result >> 16)};
}
