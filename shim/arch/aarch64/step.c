/* A program cannot set the processor's flag for single steps. So the thread runs a copy of the instruction, which a
 * breakpoint follows. No code of the program's changes, so other threads notice nothing.
 *
 * A copy serves every instruction with the same bits, and never changes. Signals wait during the step, so that no
 * handler of the program's finds the thread there. */
#include "arch/step.h"

#include <stdatomic.h>
#include <sys/mman.h>

#include "access.h"
#include "encoding.h"

enum { COPY_BITS = 13, COPIES = 1 << COPY_BITS, PROBES = 64 };

static const uint64_t BREAKPOINT = 0xd4200000;

static _Atomic uint64_t *_Atomic copies; /* null, or MAP_FAILED if the system refuses */

static THREAD_LOCAL struct {
    uintptr_t instruction, copy;
    uint64_t mask;
} own;

static _Atomic uint64_t *all_copies(void) {
    _Atomic uint64_t *known = copies;
    if (known) return known;
    const size_t size = COPIES * sizeof *copies;
    void *mapped = mmap(NULL, size, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (!atomic_compare_exchange_strong(&copies, &known, mapped) && mapped != MAP_FAILED) munmap(mapped, size);
    return copies;
}

/* 0 if there is no room. The thread that has written it need not have cleared the caches yet. */
static uintptr_t copy_of(uint32_t word) {
    _Atomic uint64_t *all = all_copies();
    const uint64_t wanted = BREAKPOINT << 32 | word;
    for (uint32_t probe = 0; all != MAP_FAILED && probe < PROBES; probe++) {
        _Atomic uint64_t *copy = &all[((word * 0x9e3779b1U >> (32 - COPY_BITS)) + probe) % COPIES];
        uint64_t found = *copy;
        if (!found && atomic_compare_exchange_strong(copy, &found, wanted)) found = wanted;
        if (found != wanted) continue;
        __builtin___clear_cache((char *)copy, (char *)(copy + 1));
        return (uintptr_t)copy;
    }
    return 0;
}

bool step_is_possible(const ucontext_t *context) {
    const uint8_t *code = (const uint8_t *)context->uc_mcontext.pc;
    struct access access = access_decode(word_at(code), &context->uc_mcontext);
    return access.is_known && !access.is_atomic && !access_is_in_exclusive_pair(code) && copy_of(word_at(code));
}

static uint64_t bit_of(int number) { return UINT64_C(1) << (number - 1); }

bool step_begin(ucontext_t *context) {
    own.instruction = context->uc_mcontext.pc;
    own.copy = context->uc_mcontext.pc = copy_of(word_at((const uint8_t *)own.instruction));
    memcpy(&own.mask, &context->uc_sigmask, sizeof own.mask);
    uint64_t mask = ~(bit_of(SIGSEGV) | bit_of(SIGTRAP) | bit_of(SIGBUS)) | (own.mask & bit_of(SIGBUS));
    memcpy(&context->uc_sigmask, &mask, sizeof mask);
    return true;
}

static bool is_at(const ucontext_t *context, size_t offset) {
    return own.copy && context->uc_mcontext.pc == own.copy + offset;
}

bool step_call_off(ucontext_t *context) {
    if (!is_at(context, 0) && !is_at(context, WORD)) return false;
    context->uc_mcontext.pc += own.instruction - own.copy;
    memcpy(&context->uc_sigmask, &own.mask, sizeof own.mask);
    own.copy = 0;
    return true;
}

bool step_end(const siginfo_t *info, ucontext_t *context) {
    return info->si_code == TRAP_BRKPT && is_at(context, WORD) && step_call_off(context);
}
