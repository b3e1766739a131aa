/* The fields of an A64 instruction, and the kinds that more than one file asks for. */
#pragma once

#include "util/base.h"

enum { WORD = 4, LINK = 30, STACK_POINTER = 31 };

static inline uint32_t word_at(const uint8_t *code) {
    uint32_t word;
    memcpy(&word, code, sizeof word);
    return word;
}

static inline uint32_t field(uint32_t word, int lowest, int bits) { return word >> lowest & ((1U << bits) - 1); }

static inline int64_t signed_field(uint32_t word, int lowest, int bits) {
    int64_t sign = INT64_C(1) << (bits - 1);
    return (field(word, lowest, bits) ^ sign) - sign;
}

/* The register that is written, loaded or stored; and the first operand, or the base of an address. */
static inline uint32_t target_register(uint32_t word) { return field(word, 0, 5); }
static inline uint32_t base_register(uint32_t word) { return field(word, 5, 5); }

static inline bool is_jump(uint32_t word) { return (word & 0xfc000000) == 0x14000000; }     /* b */
static inline bool is_call(uint32_t word) { return (word & 0xfc000000) == 0x94000000; }     /* bl */
static inline bool is_hint(uint32_t word) { return (word & 0xfffff01f) == 0xd503201f; }     /* nop, bti, paciasp */
static inline bool is_address(uint32_t word) { return (word & 0x1f000000) == 0x10000000; }  /* adr, adrp */
static inline bool is_transfer(uint32_t word) { return (word & 0x0a000000) == 0x08000000; } /* a load or a store */

/* On general registers, with a constant or without. That includes is_address. */
static inline bool is_arithmetic(uint32_t word) {
    return (word & 0x1c000000) == 0x10000000 || (word & 0x0e000000) == 0x0a000000;
}

/* What adr or adrp gives at this place. */
static inline uintptr_t address_given(uint32_t word, uintptr_t at) {
    int64_t distance = signed_field(word, 5, 19) * 4 + field(word, 29, 2);
    return word >> 31 ? (at & ~(uintptr_t)0xfff) + distance * 0x1000 : at + distance;
}

/* Where b or bl leads from this place. */
static inline uintptr_t jump_target(uint32_t word, uintptr_t at) { return at + signed_field(word, 0, 26) * WORD; }
