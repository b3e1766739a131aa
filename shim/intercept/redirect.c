#include "intercept/redirect.h"

#include <sys/mman.h>
#include <unistd.h>

#include "arch/gate.h"
#include "arch/prologue.h"
#include "intercept/hooks.h"
#include "process/detour.h"

/* cudacheck is farther away than the jump in a prologue reaches. */
struct trampoline {
    uint8_t to_gate[PROLOGUE_FAR_JUMP_SIZE];
    uint8_t original[PROLOGUE_MOVED_SIZE]; /* the moved prologue, then a jump to the rest */
    struct hook hook;
};

struct trampolines redirect_all(const struct module *module, const struct redirect *redirects, size_t count,
                                struct runtime_queries runtime) {
    uintptr_t low = UINTPTR_MAX;
    uintptr_t high = 0;
    size_t reach = SIZE_MAX;
    for (size_t i = 0; i < count; i++) {
        low = min_u64(low, (uintptr_t)redirects[i].entry & -(uintptr_t)getpagesize());
        high = max_u64(high, (uintptr_t)redirects[i].entry + redirects[i].moved);
        reach = min_u64(reach, prologue_reach(redirects[i].moved));
    }
    const size_t size = count * sizeof(struct trampoline);
    struct trampoline *trampolines = detour_map_near(module, low, high, reach, size);
    if (!trampolines) return (struct trampolines){0};
    for (size_t i = 0; i < count; i++) {
        const struct redirect *redirect = &redirects[i];
        struct trampoline *trampoline = &trampolines[i];
        prologue_move(trampoline->original, redirect->entry, redirect->moved);
        trampoline->hook = hooks_make(redirect->function, trampoline->original, runtime);
        prologue_write_far_jump(trampoline->to_gate, gate, (uintptr_t)&trampoline->hook);
    }
    /* The code stays executable throughout: a system that forbids changed code then refuses before any change. */
    if (mprotect(trampolines, size, PROT_READ | PROT_EXEC) != 0 ||
        mprotect((void *)low, high - low, PROT_READ | PROT_WRITE | PROT_EXEC) != 0) {
        munmap(trampolines, size);
        return (struct trampolines){0};
    }
    for (size_t i = 0; i < count; i++) prologue_write_jump(redirects[i].entry, trampolines[i].to_gate);
    mprotect((void *)low, high - low, PROT_READ | PROT_EXEC);
    return (struct trampolines){trampolines, size};
}

void redirect_release(struct trampolines trampolines) { munmap(trampolines.start, trampolines.size); }
