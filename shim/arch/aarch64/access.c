#include "access.h"

#include <stdlib.h>

#include "encoding.h"

enum { ZERO_REGISTER = 31, SMALLEST_PAGE = 4096, PAIR_LONGEST = 128 };

static uintptr_t base_of(uint32_t word, const mcontext_t *registers) {
    return base_register(word) == STACK_POINTER ? registers->sp : registers->regs[base_register(word)];
}

static struct access plain(bool writes, uintptr_t start, size_t size) {
    return (struct access){.is_known = true, .writes = writes, .start = start, .size = size};
}

static struct access atomic(bool writes) {
    return (struct access){.is_known = true, .writes = writes, .is_atomic = true};
}

/* [xN, xM or wM, extended and scaled] */
static uint64_t index_of(uint32_t word, const mcontext_t *registers, uint32_t scale) {
    uint64_t index = field(word, 16, 5) == ZERO_REGISTER ? 0 : registers->regs[field(word, 16, 5)];
    if (!field(word, 13, 1)) index = field(word, 15, 1) ? (uint64_t)(int32_t)index : (uint32_t)index;
    return index << scale * field(word, 12, 1);
}

/* ldr and str in all widths. The atomics of LSE, ldapr and ldraa are encoded among them. */
static struct access one_register(uint32_t word, const mcontext_t *registers) {
    bool is_vector = field(word, 26, 1);
    uint32_t scale = is_vector && field(word, 23, 1) ? 4 : field(word, 30, 2);
    bool writes = !field(word, 22, is_vector ? 1 : 2);
    uint32_t mode = field(word, 10, 2);
    uintptr_t start = base_of(word, registers);
    if (field(word, 24, 1)) {
        start += (uintptr_t)field(word, 10, 12) << scale;
    } else if (!field(word, 21, 1)) {
        start += mode == 1 ? 0 : signed_field(word, 12, 9); /* mode 1 adds afterwards */
    } else if (mode == 2) {
        start += index_of(word, registers, scale);
    } else {
        return mode == 0 ? atomic(field(word, 12, 4) != 0xc) : plain(false, 0, 0);
    }
    return plain(writes, start, (size_t)1 << scale);
}

static struct access two_registers(uint32_t word, const mcontext_t *registers) {
    int64_t each = field(word, 26, 1) ? 4 << field(word, 30, 2) : 4 << field(word, 31, 1);
    int64_t offset = field(word, 23, 2) == 1 ? 0 : signed_field(word, 15, 7) * each;
    return plain(!field(word, 22, 1), base_of(word, registers) + offset, 2 * each);
}

/* ld1 to ld4 and their stores. The size of one lane is not decoded. */
static struct access structures(uint32_t word, const mcontext_t *registers) {
    static const uint8_t counts[16] = {[0] = 4, [2] = 4, [4] = 3, [6] = 3, [7] = 1, [8] = 2, [10] = 2};
    size_t size = field(word, 24, 1) ? 0 : (size_t)counts[field(word, 12, 4)] * (8 << field(word, 30, 1));
    return plain(!field(word, 22, 1), base_of(word, registers), size);
}

static bool is_exclusive(uint32_t word) {
    return (word & 0x3f800000) == 0x08000000 && (!field(word, 21, 1) || field(word, 31, 1));
}

struct access access_decode(uint32_t word, const mcontext_t *registers) {
    bool stores = !field(word, 22, 1);
    if ((word & 0x3a000000) == 0x38000000) return one_register(word, registers);
    if ((word & 0x3a000000) == 0x28000000) return two_registers(word, registers);
    if ((word & 0xbe000000) == 0x0c000000) return structures(word, registers);
    if (is_exclusive(word)) return atomic(stores);
    if ((word & 0x3f000000) == 0x08000000) return atomic(stores || field(word, 21, 1)); /* ldar, stlr, cas */
    if ((word & 0x3f200c00) == 0x19000000) return atomic(!field(word, 22, 2));          /* ldapur, stlur */
    if ((word & 0x3f200000) == 0x19200000 && !field(word, 31, 1)) return atomic(true);  /* swpp and its like */
    if ((word & 0x9e000000) == 0x84000000) return plain(field(word, 29, 2) == 3, 0, 0); /* SVE */
    if ((word & 0xfffff000) == 0xd50b7000) return plain(field(word, 8, 4) == 4, 0, 0);  /* dc zva, and flushes */

    /* The three instructions of a copy or a fill must stay together. A copy reads too, which only the kernel tells. */
    bool is_fill = (word & 0xfbe00c00) == 0x19c00400;
    return (struct access){.writes = is_fill};
}

/* The first exclusive instruction in that direction, or 0. The neighbouring pages need not be there. */
static uint32_t next_exclusive(const uint8_t *code, int step) {
    for (int at = step; abs(at) <= PAIR_LONGEST && (uintptr_t)code % SMALLEST_PAGE + at < SMALLEST_PAGE; at += step) {
        if (is_exclusive(word_at(code + at))) return word_at(code + at);
    }
    return 0;
}

bool access_is_in_exclusive_pair(const uint8_t *code) {
    uint32_t before = next_exclusive(code, -WORD);
    uint32_t after = next_exclusive(code, WORD);
    return (before && field(before, 22, 1)) || (after && !field(after, 22, 1));
}
