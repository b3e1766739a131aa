#include "arch/instruction.h"

#include "encoding.h"

enum { SUMS_MAX = 2, STORE_SEARCHED = 4 * WORD, USE_SEARCHED = 32 * WORD };

static bool is_sum(uint32_t word) { return (word & 0xbf800000) == 0x91000000; } /* add or sub xD, xN, CONSTANT */

static uintptr_t summand(uint32_t word) {
    uintptr_t amount = (uintptr_t)field(word, 10, 12) << 12 * field(word, 22, 1);
    return field(word, 30, 1) ? -amount : amount;
}

static bool is_load(uint32_t word) { return (word & 0xffc00000) == 0xf9400000; } /* ldr xT, [xN, CONSTANT] */
static uintptr_t load_offset(uint32_t word) { return field(word, 10, 12) * sizeof(uint64_t); }

static bool sets(uint32_t word, uint32_t number) {
    bool loads = is_transfer(word) && !field(word, 26, 1) && field(word, 22, 1);
    bool is_pair = (word & 0x38000000) == 0x28000000;
    if (loads && is_pair && field(word, 10, 5) == number) return true;
    return (loads || is_arithmetic(word)) && target_register(word) == number;
}

/* The last instruction from `start` on and before `code` that sets the register, or null. */
static const uint8_t *setter_of(uint32_t number, const uint8_t *start, const uint8_t *code) {
    while (number != STACK_POINTER && code - start >= WORD) {
        code -= WORD;
        if (sets(word_at(code), number)) return code;
    }
    return NULL;
}

/* The address that this instruction gives: adrp takes its page, and sums add the rest. */
static uintptr_t address_from(const uint8_t *start, const uint8_t *code, int sums) {
    uint32_t word = code ? word_at(code) : 0;
    if (is_address(word)) return address_given(word, (uintptr_t)code);
    if (!is_sum(word) || !sums) return 0;
    uintptr_t base = address_from(start, setter_of(base_register(word), start, code), sums - 1);
    return base ? base + summand(word) : 0;
}

/* The slot from which the register was loaded. */
static uintptr_t slot_of(uint32_t number, const uint8_t *start, const uint8_t *code) {
    const uint8_t *load = setter_of(number, start, code);
    if (!load || !is_load(word_at(load))) return 0;
    uintptr_t base = address_from(start, setter_of(base_register(word_at(load)), start, load), 0);
    return base ? base + load_offset(word_at(load)) : 0;
}

uintptr_t instruction_call_target(const uint8_t *code, size_t size) {
    return size >= WORD && is_call(word_at(code)) ? jump_target(word_at(code), (uintptr_t)code) : 0;
}

uintptr_t instruction_jump_target(const uint8_t *code, size_t size) {
    return size >= WORD && is_jump(word_at(code)) ? jump_target(word_at(code), (uintptr_t)code) : 0;
}

/* A compiler reaches neighbouring constants from one anchor, which can be the address of any of them. */
static bool is_only_a_base(const uint8_t *code, size_t size) {
    uint32_t number = target_register(word_at(code));
    for (size_t at = WORD; at + WORD <= min_u64(size, USE_SEARCHED); at += WORD) {
        uint32_t word = word_at(code + at);
        if ((is_sum(word) || is_load(word)) && base_register(word) == number) return true;
        if (sets(word, number)) break;
    }
    return false;
}

/* adrp xA, PAGE; add xB, xA, OFFSET; [add or sub xC, xB, OFFSET], with other instructions between them; or adr */
uintptr_t instruction_loaded_address(const uint8_t *function, const uint8_t *code, size_t size) {
    if (size < WORD || (is_address(word_at(code)) && word_at(code) >> 31)) return 0;
    uintptr_t address = address_from(function, code, SUMS_MAX);
    return address && !is_only_a_base(code, size) ? address : 0;
}

/* mov wT, CONSTANT; str wT, [xN]. The argument has mostly moved out of x0, which takes the result. */
int32_t instruction_stored_constant(const uint8_t *code, size_t size) {
    if (size < WORD || (word_at(code) & 0xffe00000) != 0x52800000) return 0;
    uint32_t number = target_register(word_at(code));
    for (size_t at = WORD; at <= STORE_SEARCHED && at + WORD <= size && !sets(word_at(code + at), number); at += WORD) {
        uint32_t word = word_at(code + at);
        if ((word & 0xfffffc1f) == (0xb9000000 | number) && base_register(word) != STACK_POINTER)
            return (int32_t)field(word_at(code), 5, 16);
    }
    return 0;
}

/* [bti c] adrp x16, PAGE; ldr x17, [x16, OFFSET]; add x16, x16, OFFSET */
uintptr_t instruction_stub_slot(const uint8_t *code) {
    if (is_hint(word_at(code))) code += WORD;
    const uint8_t *sum = code + 2 * WORD;
    return is_sum(word_at(sum)) && target_register(word_at(sum)) == 16 ? slot_of(17, code, sum) : 0;
}

/* adrp xA, PAGE; ldr xB, [xA, OFFSET]; blr xB, with other instructions between them */
uintptr_t instruction_call_slot(const uint8_t *returns_to) {
    const uint8_t *call = returns_to - WORD;
    if ((word_at(call) & 0xfffffc1f) != 0xd63f0000) return 0;
    return slot_of(base_register(word_at(call)), returns_to - INSTRUCTION_SLOT_CALL_SIZE, call);
}
