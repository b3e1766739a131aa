#include "arch/instruction.h"

enum { CALL = 0xe8, JUMP = 0xe9, SHORT_JUMP = 0xeb, BND = 0xf2 };

static int32_t int32_at(const uint8_t *field) {
    int32_t value;
    memcpy(&value, field, sizeof value);
    return value;
}

/* Where the four-byte distance that ends an instruction points. */
static uintptr_t relative_target(const uint8_t *field) { return (uintptr_t)field + sizeof(int32_t) + int32_at(field); }

uintptr_t instruction_call_target(const uint8_t *code, size_t size) {
    return size >= INSTRUCTION_CALL_SIZE && code[0] == CALL ? relative_target(code + 1) : 0;
}

uintptr_t instruction_jump_target(const uint8_t *code, size_t size) {
    if (size >= 2 && code[0] == SHORT_JUMP) return (uintptr_t)code + 2 + (int8_t)code[1];
    return size >= 5 && code[0] == JUMP ? relative_target(code + 1) : 0;
}

/* lea ADDRESS(%rip), REGISTER */
uintptr_t instruction_loaded_address(UNUSED const uint8_t *function, const uint8_t *code, size_t size) {
    bool is_load = size >= 7 && (code[0] & 0xfb) == 0x48 && code[1] == 0x8d && (code[2] & 0xc7) == 0x05;
    return is_load ? relative_target(code + 3) : 0;
}

/* movl $CONSTANT, (%rdi) */
int32_t instruction_stored_constant(const uint8_t *code, size_t size) {
    return size >= 6 && code[0] == 0xc7 && code[1] == 0x07 ? int32_at(code + 2) : 0;
}

/* [endbr64] [bnd] jmp *SLOT(%rip) */
uintptr_t instruction_stub_slot(const uint8_t *code) {
    if (memcmp(code, "\xf3\x0f\x1e\xfa", 4) == 0) code += 4;
    if (*code == BND) code++;
    return code[0] == 0xff && code[1] == 0x25 ? relative_target(code + 2) : 0;
}

/* call *SLOT(%rip) */
uintptr_t instruction_call_slot(const uint8_t *returns_to) {
    const uint8_t *code = returns_to - 6;
    return code[0] == 0xff && code[1] == 0x15 ? relative_target(code + 2) : 0;
}
