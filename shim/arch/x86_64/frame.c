#include "arch/frame.h"

enum { FAULT_ON_WRITE = 2 };

const uintptr_t *frame_return_slot(struct _Unwind_Context *context) {
    return (const uintptr_t *)_Unwind_GetCFA(context) - 1;
}

struct faulting_access frame_faulting_access(const ucontext_t *context) {
    const greg_t *registers = context->uc_mcontext.gregs;
    return (struct faulting_access){registers[REG_RIP], registers[REG_ERR] & FAULT_ON_WRITE};
}
