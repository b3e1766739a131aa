/* What the host and the kernels of kernels.ptx agree on. */
#pragma once

#include <stdint.h>

/* Four words in turn, and some bits that depend on the address. With those, a kernel that copies from one red zone to
 * another changes it. */
enum { PATTERN_WORDS = 4 };

struct pattern {
    uint32_t words[PATTERN_WORDS], varying;
};

/* No byte is 0, and floats of every width are negative and modest: doubling, adding 1 and clamping at 0 all show. */
#define PATTERN_ZONE ((struct pattern){{0xc080c080, 0xc080c080, 0xc080c080, 0xc080c080}, 0x013f013f})

/* Only four words are NaN as a float, as either half of a double, as two halves or bfloat16s, and as four fp8s. The
 * other three are everyday values: -1, INT_MAX, and the NaNs that a GPU computes. */
#define RARE_NAN_WORD 0xffff7fff

/* The last word differs, so that no array of one value looks like it. */
#define PATTERN_UNWRITTEN ((struct pattern){{RARE_NAN_WORD, RARE_NAN_WORD, RARE_NAN_WORD, 0x7fff7fff}, 0})

/* Arithmetic leaves a quiet NaN of 64 bits as it is, which would hide `x += 1`. So these doubles are signalling NaNs,
 * at the price of one byte in eight that is no NaN as an fp8. */
#define PATTERN_FREED ((struct pattern){{RARE_NAN_WORD, 0x7ff77fff, RARE_NAN_WORD, 0x7ff77fff}, 0x80000000})

static inline uint32_t pattern_word(struct pattern pattern, uintptr_t address) {
    uint32_t hash = (uint32_t)(address >> 2) * 0x9e3779b1;
    return ((hash ^ hash >> 15) & pattern.varying) | pattern.words[address / 4 % PATTERN_WORDS];
}

static inline uint8_t pattern_byte(struct pattern pattern, uintptr_t address) {
    return (uint8_t)(pattern_word(pattern, address) >> address % 4 * 8);
}

struct span {
    uint64_t start, end;
};

/* A zeroed span is empty. */
static inline void span_join(struct span *known, struct span more) {
    if (!known->end || more.start < known->start) known->start = more.start;
    if (more.end > known->end) known->end = more.end;
}

/* cudacheck_fill(fills[FILLS_AT_ONCE]). Reads of one word on the host take turns, at a microsecond each, so each block
 * of a row has a flag of its own. */
enum { FILLS_AT_ONCE = 8, FILL_BLOCKS_MAX = 1024 };

struct fill {
    struct span span;
    struct pattern pattern;
    uint64_t pitch, width; /* unless the pitch is 0, the words past the width of each row are cleared instead */
    uint64_t cancelled;    /* the address of the flags, or 0 */
};

struct cancel_flag {
    _Alignas(32) uint32_t is_set;
};

/* cudacheck_scan(found, slots, results, count, tag, patterns[SLOT_KINDS]) skips the slots of other tags. A slot is one
 * word, so that the GPU never reads half of a change. */
enum { SLOT_ADDRESS_BITS = 48, SLOT_KIND_SHIFT = 61, SLOT_TAG_SHIFT = 62 };

enum slot_kind { SLOT_ZONE, SLOT_FREED, SLOT_KINDS };

static inline uint64_t slot_of(struct span span, uint64_t kind, uint64_t tag) {
    return span.start | (span.end - span.start) << SLOT_ADDRESS_BITS | kind << SLOT_KIND_SHIFT | tag << SLOT_TAG_SHIFT;
}

static inline uint64_t slot_kind(uint64_t slot) { return slot >> SLOT_KIND_SHIFT & 1; }

static inline uint64_t slot_tag(uint64_t slot) { return slot >> SLOT_TAG_SHIFT; }

static inline struct span slot_span(uint64_t slot) {
    uint64_t start = slot & ((UINT64_C(1) << SLOT_ADDRESS_BITS) - 1);
    return (struct span){start, start + (slot % (UINT64_C(1) << SLOT_KIND_SHIFT) >> SLOT_ADDRESS_BITS)};
}

/* A result is 0, or has the offset of the first changed byte in its low half, and of the end of the last in its high.
 */
static inline struct span result_span(uint64_t slot, uint32_t result) {
    return (struct span){slot_span(slot).start + (result & 0xffff), slot_span(slot).start + (result >> 16)};
}

/* cudacheck_upkeep(letters, count, {PATTERN_ZONE, PATTERN_UNWRITTEN}, jobs[JOBS_AT_ONCE], flags, round) does one job or
 * more, in their order. It mends nothing, since the memory can be the program's again. Unless `flags` is null, a block
 * does nothing if its flag holds another round. */
enum { JOBS_AT_ONCE = 24, JOB_BLOCKS_MAX = 512, LETTERS_KEPT = 16384, SAVED_BYTES = 4096 };

struct round_flag {
    _Alignas(32) _Atomic uint32_t round;
};

enum job_kind {
    JOB_FILL_ZONE,
    JOB_FILL_UNWRITTEN,
    JOB_SCAN,
    JOB_SAVE,    /* up to SAVED_BYTES, in the module */
    JOB_COMPARE, /* with those */
};

struct job {
    struct span span;
    uint32_t kind, ticket;
};

/* One for each 16 bytes in which a job finds a change. They are numbered from 1, and the number is written last. */
struct letter {
    _Alignas(16) uint64_t word; /* the address, and above it a bit for each byte that has changed */
    uint32_t ticket;
    _Atomic uint32_t number;
};

static inline struct span letter_span(uint64_t word) {
    uint64_t address = word & ((UINT64_C(1) << SLOT_ADDRESS_BITS) - 1);
    return (struct span){address + (uint64_t)__builtin_ctzll(word >> SLOT_ADDRESS_BITS | 1 << 15),
                         address + 64 - (uint64_t)__builtin_clzll(word >> SLOT_ADDRESS_BITS | 1)};
}
