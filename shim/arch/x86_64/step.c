#include "arch/step.h"

enum { TRAP_FLAG = 0x100 };

bool step_is_possible(UNUSED const ucontext_t *context) { return true; }

bool step_begin(ucontext_t *context) {
    greg_t *flags = &context->uc_mcontext.gregs[REG_EFL];
    bool is_new = !(*flags & TRAP_FLAG);
    *flags |= TRAP_FLAG;
    return is_new;
}

bool step_end(const siginfo_t *info, ucontext_t *context) {
    if (info->si_code == TRAP_TRACE) context->uc_mcontext.gregs[REG_EFL] &= ~TRAP_FLAG;
    return info->si_code == TRAP_TRACE;
}

bool step_call_off(UNUSED ucontext_t *context) { return false; }
