#include "arch/frame.h"

enum { FAULT_ON_WRITE = 2, FAULT_ON_FETCH = 16 };
enum { LOCK = 0xf0, OPERAND_SIZE = 0x66, REX = 0x40, EXCHANGE = 0x86 };

const uintptr_t *frame_return_slot(struct _Unwind_Context *context) {
    return (const uintptr_t *)_Unwind_GetCFA(context) - 1;
}

uintptr_t frame_return_address(const uintptr_t *slot) { return *slot; }

struct faulting_access frame_faulting_access(const ucontext_t *context) {
    const greg_t *registers = context->uc_mcontext.gregs;
    return (struct faulting_access){registers[REG_RIP], registers[REG_ERR] & FAULT_ON_WRITE,
                                    registers[REG_ERR] & FAULT_ON_FETCH};
}

bool frame_access_is_atomic(const ucontext_t *context) {
    const uint8_t *code = (const uint8_t *)context->uc_mcontext.gregs[REG_RIP];
    while (*code == OPERAND_SIZE || (*code & 0xf0) == REX) code++;
    return *code == LOCK || (*code & 0xfe) == EXCHANGE;
}

enum { SCALAR_SINGLE = 0xf3, TWO_BYTES = 0x0f, VEX_2 = 0xc5, VEX_3 = 0xc4, EVEX = 0x62, WIDE = 8 };

/* movups, movaps, movdqa, movdqu and their like. `prefix` counts as a VEX field does: none, 66, f3 or f2. */
static bool moves_vector(uint8_t opcode, unsigned prefix) {
    if (opcode == 0x6f || opcode == 0x7f) return prefix != 0;
    return ((opcode & 0xfe) == 0x10 || (opcode & 0xfe) == 0x28) && prefix < 2;
}

size_t frame_access_size(const ucontext_t *context) {
    const uint8_t *code = (const uint8_t *)context->uc_mcontext.gregs[REG_RIP];
    if (*code == VEX_2 && moves_vector(code[2], code[1] & 3)) return 16U << (code[1] >> 2 & 1);
    if (*code == VEX_3 && (code[1] & 31) == 1 && moves_vector(code[3], code[2] & 3)) return 16U << (code[2] >> 2 & 1);
    if (*code == EVEX && (code[1] & 7) == 1 && !(code[3] & 7) && moves_vector(code[4], code[2] & 3))
        return 16U << (code[3] >> 5 & 3);
    unsigned prefix = *code == OPERAND_SIZE ? 1 : *code == SCALAR_SINGLE ? 2 : 0;
    code += prefix != 0;
    bool is_wide = (*code & 0xf0) == REX && *code++ & WIDE;
    if (*code == TWO_BYTES) return moves_vector(code[1], prefix) ? 16 : 1;
    return (*code & 0xfd) != 0x89 ? 1 : is_wide ? 8 : prefix == 1 ? 2 : 4;
}

size_t frame_string_block(UNUSED const ucontext_t *context) { return 1; }
