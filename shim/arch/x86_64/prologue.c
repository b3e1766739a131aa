#include "arch/prologue.h"

enum { JUMP = 0xe9 };

static const struct instruction {
    uint8_t length; /* without a REX prefix */
    uint8_t opening_size;
    uint8_t opening[4];
    uint8_t mask[4];
} movable[] = {
    {1, 1, {0x50}, {0xf0}},                                     /* push or pop */
    {1, 1, {0x90}, {0xff}},                                     /* nop */
    {2, 2, {0x89, 0xc0}, {0xfd, 0xc0}},                         /* mov between registers */
    {2, 2, {0x31, 0xc0}, {0xfd, 0xc0}},                         /* xor between registers */
    {4, 2, {0x8d, 0x44}, {0xff, 0xc7}},                         /* lea disp8 with an index */
    {3, 2, {0x8d, 0x40}, {0xff, 0xc0}},                         /* lea disp8(register) */
    {7, 2, {0x8d, 0x84}, {0xff, 0xc7}},                         /* lea disp32 with an index */
    {6, 2, {0x8d, 0x80}, {0xff, 0xc0}},                         /* lea disp32(register) */
    {3, 2, {0x83, 0xec}, {0xff, 0xff}},                         /* sub $imm8, %rsp */
    {6, 2, {0x81, 0xec}, {0xff, 0xff}},                         /* sub $imm32, %rsp */
    {4, 4, {0xf3, 0x0f, 0x1e, 0xfa}, {0xff, 0xff, 0xff, 0xff}}, /* endbr64 */
};

static size_t instruction_length(const uint8_t *code, size_t size) {
    size_t prefix = size > 0 && (code[0] & 0xf0) == 0x40;
    for (const struct instruction *known = movable; known < movable + COUNT_OF(movable); known++) {
        bool same = prefix + known->opening_size <= size;
        for (size_t i = 0; same && i < known->opening_size; i++) {
            same = (code[prefix + i] & known->mask[i]) == known->opening[i];
        }
        if (same) return prefix + known->length <= size ? prefix + known->length : 0;
    }
    return 0;
}

size_t prologue_movable(const uint8_t *code, size_t size) {
    size_t total = 0;
    while (total < PROLOGUE_JUMP_SIZE) {
        size_t length = instruction_length(code + total, size - total);
        if (length == 0) return 0;
        total += length;
    }
    return total;
}

size_t prologue_reach(UNUSED size_t moved) { return INT32_MAX; }

bool prologue_only_jumps(const uint8_t *code, size_t size) {
    static const uint8_t empty_frame[] = {0x55, 0x48, 0x89, 0xe5, 0x5d};
    bool has_frame = size > sizeof empty_frame && memcmp(code, empty_frame, sizeof empty_frame) == 0;
    return code[has_frame ? sizeof empty_frame : 0] == JUMP;
}

void prologue_write_jump(uint8_t *at, const uint8_t *target) {
    int32_t distance = (int32_t)(target - (at + PROLOGUE_JUMP_SIZE));
    at[0] = JUMP;
    memcpy(at + 1, &distance, sizeof distance);
}

void prologue_move(uint8_t *to, const uint8_t *entry, size_t moved) {
    prologue_write_jump(mempcpy(to, entry, moved), entry + moved);
}

void prologue_write_far_jump(uint8_t *at, const void *target, uintptr_t number) {
    static const uint8_t load_r11[] = {0x49, 0xbb};
    static const uint8_t jump_through_next_word[] = {0xff, 0x25, 0, 0, 0, 0};
    at = mempcpy(at, load_r11, sizeof load_r11);
    at = mempcpy(at, &number, sizeof number);
    at = mempcpy(at, jump_through_next_word, sizeof jump_through_next_word);
    memcpy(at, &target, sizeof target);
}
