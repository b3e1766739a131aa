#include "arch/frame.h"

enum { FAULT_ON_WRITE = 2, FAULT_ON_FETCH = 16, TRAP_FLAG = 0x100 };
enum { LOCK = 0xf0, OPERAND_SIZE = 0x66, REX = 0x40, EXCHANGE = 0x86 };

const uintptr_t *frame_return_slot(struct _Unwind_Context *context) {
    return (const uintptr_t *)_Unwind_GetCFA(context) - 1;
}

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

bool frame_set_stepping(ucontext_t *context, bool steps) {
    greg_t *flags = &context->uc_mcontext.gregs[REG_EFL];
    bool has_stepped = *flags & TRAP_FLAG;
    *flags = steps ? *flags | TRAP_FLAG : *flags & ~TRAP_FLAG;
    return has_stepped;
}
