/* One `b` reaches 128 MiB, and some frameworks' libraries are larger. So three instructions are found movable where
 * that is possible, and make room for a jump through x16 if the target is too far for one.
 *
 * A landing pad moves like any other instruction. The caller's mprotect lifts BTI from the pages that it changes. */
#include "arch/prologue.h"

#include "encoding.h"

enum {
    SCRATCH = 16,
    NUMBER = 17,
    BRANCH_REACH = 128 << 20,
    NEAR = BRANCH_REACH - (2 << 20), /* leaves room for a condition's reach, and for the size of a trampoline */
};

static const uint32_t BRANCH = 0x14000000, LOAD_LITERAL = 0x58000000, PAGE_ADDRESS = 0x90000000, SUM = 0x91000000,
                      BRANCH_TO = 0xd61f0000, RETURN_TO = 0xd65f0000, NO_OPERATION = 0xd503201f;

/* How many bits the distance of b.cond, cbz or tbz has; or 0. */
static int condition_bits(uint32_t word) {
    if ((word & 0xff000000) == 0x54000000 || (word & 0x7e000000) == 0x34000000) return 19;
    return (word & 0x7e000000) == 0x36000000 ? 14 : 0;
}

static uintptr_t branch_target(uint32_t word, uintptr_t at) {
    if (is_jump(word)) return jump_target(word, at);
    return condition_bits(word) ? at + signed_field(word, 5, condition_bits(word)) * WORD : 0;
}

/* A load or a store of one register or a pair, neither exclusive nor relative to its own address. */
static bool is_plain_transfer(uint32_t word) { return (word & 0x2a000000) == 0x28000000; }

static bool is_movable(uint32_t word) {
    if (is_hint(word) || condition_bits(word)) return true;
    if (is_plain_transfer(word) && !field(word, 28, 1) && field(word, 10, 5) == SCRATCH) return false;
    return (is_arithmetic(word) || is_plain_transfer(word)) && target_register(word) != SCRATCH;
}

/* A call returns to the function itself, so it can only be the last. No branch may lead into what is replaced. */
size_t prologue_movable(const uint8_t *code, size_t size) {
    size_t moved = 0;
    while (moved < PROLOGUE_MAX && moved + WORD <= size) {
        uint32_t word = word_at(code + moved);
        if (!is_movable(word) && !(is_call(word) && moved + WORD == PROLOGUE_MAX)) break;
        moved += WORD;
    }
    for (size_t at = 0; at + WORD <= size; at += WORD) {
        uintptr_t target = branch_target(word_at(code + at), (uintptr_t)code + at);
        moved = min_u64(moved, target - (uintptr_t)code);
    }
    return moved == PROLOGUE_MAX ? moved : min_u64(moved, WORD);
}

size_t prologue_reach(size_t moved) { return moved == PROLOGUE_MAX ? INT32_MAX : NEAR; }

bool prologue_only_jumps(const uint8_t *code, size_t size) {
    for (size_t at = 0; at + WORD <= size; at += WORD) {
        uint32_t word = word_at(code + at);
        if (is_jump(word)) return jump_target(word, (uintptr_t)code + at) - (uintptr_t)code >= size;
        if (!is_hint(word) && !is_arithmetic(word) && !is_plain_transfer(word)) break;
    }
    return false;
}

static uint8_t *put(uint8_t *at, uint32_t word) { return mempcpy(at, &word, sizeof word); }
static uint8_t *put_address(uint8_t *at, uintptr_t address) { return mempcpy(at, &address, sizeof address); }

static uint8_t *put_branch(uint8_t *at, uintptr_t target) {
    return put(at, BRANCH | field((uint32_t)(target - (uintptr_t)at), 2, 26));
}

/* The value lies `distance` bytes after the instruction. */
static uint8_t *put_load(uint8_t *at, uint32_t number, uint32_t distance) {
    return put(at, LOAD_LITERAL | distance / WORD << 5 | number);
}

static uint8_t *put_constant(uint8_t *at, uint32_t number, uintptr_t value) {
    at = put_load(at, number, 2 * WORD);
    return put_address(put_branch(at, (uintptr_t)at + WORD + sizeof value), value);
}

static bool is_within(const uint8_t *at, uintptr_t target, uintptr_t reach) {
    return target - (uintptr_t)at + reach < 2 * reach;
}

/* Into the program's code, where there need be no landing pad. Unlike `br`, `ret` asks for none. */
static uint8_t *put_jump_back(uint8_t *at, uintptr_t target) {
    if (is_within(at, target, BRANCH_REACH)) return put_branch(at, target);
    return put_address(put(put_load(at, SCRATCH, 2 * WORD), RETURN_TO | SCRATCH << 5), target);
}

static uint8_t *put_moved(uint8_t *at, const uint8_t *from) {
    uint32_t word = word_at(from);
    uintptr_t origin = (uintptr_t)from;
    if (is_address(word)) return put_constant(at, target_register(word), address_given(word, origin));
    if (is_call(word)) return put_jump_back(put_constant(at, LINK, origin + WORD), jump_target(word, origin));
    if (!condition_bits(word)) return put(at, word);
    uint32_t distance = ((1U << condition_bits(word)) - 1) << 5;
    uint8_t *if_not = put(at, (word & ~distance) | 2 << 5);
    uint8_t *end = put_jump_back(if_not + WORD, branch_target(word, origin));
    put_branch(if_not, (uintptr_t)end);
    return end;
}

/* The caches of instructions do not follow stores. */
static void publish(uint8_t *start, uint8_t *end) { __builtin___clear_cache((char *)start, (char *)end); }

void prologue_write_jump(uint8_t *at, const uint8_t *target) {
    uintptr_t address = (uintptr_t)target;
    if (is_within(at, address, BRANCH_REACH)) {
        publish(at, put_branch(at, address));
        return;
    }
    uint32_t pages = (uint32_t)((address >> 12) - ((uintptr_t)at >> 12));
    uint8_t *end = put(at, PAGE_ADDRESS | field(pages, 0, 2) << 29 | field(pages, 2, 19) << 5 | SCRATCH);
    end = put(end, SUM | (uint32_t)(address & 0xfff) << 10 | SCRATCH << 5 | SCRATCH);
    publish(at, put(end, BRANCH_TO | SCRATCH << 5));
}

void prologue_move(uint8_t *to, const uint8_t *entry, size_t moved) {
    if (is_within(to, (uintptr_t)entry, NEAR)) moved = WORD;
    uint8_t *end = to;
    for (size_t at = 0; at < moved; at += WORD) end = put_moved(end, entry + at);
    publish(to, put_jump_back(end, (uintptr_t)entry + moved));
}

void prologue_write_far_jump(uint8_t *at, const void *target, uintptr_t number) {
    uint8_t *end = put_load(put_load(at, NUMBER, 4 * WORD), SCRATCH, 3 * WORD + sizeof number);
    end = put(put(end, BRANCH_TO | SCRATCH << 5), NO_OPERATION);
    publish(at, put_address(put_address(end, number), (uintptr_t)target));
}
