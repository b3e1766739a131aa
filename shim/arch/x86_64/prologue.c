#include "arch/x86_64/prologue.h"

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
    {3, 2, {0x83, 0xec}, {0xff, 0xff}},                         /* sub $imm8, %rsp */
    {6, 2, {0x81, 0xec}, {0xff, 0xff}},                         /* sub $imm32, %rsp */
    {4, 4, {0xf3, 0x0f, 0x1e, 0xfa}, {0xff, 0xff, 0xff, 0xff}}, /* endbr64 */
};

static size_t instruction_length(const uint8_t *code, size_t size) {
    size_t prefix = size > 0 && (code[0] & 0xf0) == 0x40;
    for (const struct instruction *known = movable; known < movable + COUNT_OF(movable); known++) {
        bool same = prefix + known->length <= size;
        for (size_t i = 0; same && i < known->opening_size; i++) {
            same = (code[prefix + i] & known->mask[i]) == known->opening[i];
        }
        if (same) return prefix + known->length;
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
