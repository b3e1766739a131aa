#include "intercept/redirect.h"

#include <sys/mman.h>

#include "core/module.h"
#include "intercept/hooks.h"
#include "intercept/prologue.h"

enum { FAR_JUMP_SIZE = 14, PAGE = 4096, STEP = 1 << 16, TRIES = 4096 };

/* A five-byte jump reaches 2 GiB, and cudacheck is farther away than that. */
struct trampoline {
    uint8_t to_thunk[FAR_JUMP_SIZE];
    uint8_t original[PROLOGUE_MAX + PROLOGUE_JUMP_SIZE]; /* the moved prologue, then a jump to the rest */
};

static void write_far_jump(uint8_t *at, const void *target) {
    static const uint8_t jump_through_next_word[] = {0xff, 0x25, 0, 0, 0, 0};
    memcpy(at, jump_through_next_word, sizeof jump_through_next_word);
    memcpy(at + sizeof jump_through_next_word, &target, sizeof target);
}

static void write_near_jump(uint8_t *at, const uint8_t *target) {
    int32_t distance = (int32_t)(target - (at + PROLOGUE_JUMP_SIZE));
    at[0] = 0xe9;
    memcpy(at + 1, &distance, sizeof distance);
}

/* Below the program, since the heap grows above it. */
static void *map_near(uintptr_t lowest, uintptr_t highest, size_t size) {
    struct module program;
    uintptr_t wanted = module_at(lowest, &program) ? (program.start - size) & -(uintptr_t)STEP : 0;
    for (int i = 0; i < TRIES && wanted > STEP && highest - wanted < INT32_MAX; i++, wanted -= STEP) {
        void *got = mmap((void *)wanted, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (got == (void *)wanted) return got;
        if (got == MAP_FAILED) break;
        munmap(got, size);
    }
    return NULL;
}

bool redirect_all(const struct redirect *redirects, size_t count, struct runtime_queries runtime) {
    uintptr_t low = (uintptr_t)redirects[0].entry;
    uintptr_t high = low;
    for (size_t i = 0; i < count; i++) {
        uintptr_t entry = (uintptr_t)redirects[i].entry;
        if (entry < low) low = entry;
        if (entry > high) high = entry;
    }
    low &= -(uintptr_t)PAGE;
    high += PROLOGUE_JUMP_SIZE;
    const size_t size = count * sizeof(struct trampoline);
    struct trampoline *trampolines = map_near(low, high, size);
    if (!trampolines) return false;
    for (size_t i = 0; i < count; i++) {
        const struct redirect *redirect = &redirects[i];
        struct trampoline *trampoline = &trampolines[i];
        memcpy(trampoline->original, redirect->entry, redirect->moved);
        write_near_jump(trampoline->original + redirect->moved, redirect->entry + redirect->moved);
        write_far_jump(trampoline->to_thunk, hooks_wrap(redirect->function, trampoline->original, runtime));
    }
    /* The code stays executable throughout: a system that forbids changed code then refuses before any change. */
    if (mprotect(trampolines, size, PROT_READ | PROT_EXEC) != 0 ||
        mprotect((void *)low, high - low, PROT_READ | PROT_WRITE | PROT_EXEC) != 0) {
        munmap(trampolines, size);
        return false;
    }
    for (size_t i = 0; i < count; i++) write_near_jump(redirects[i].entry, trampolines[i].to_thunk);
    mprotect((void *)low, high - low, PROT_READ | PROT_EXEC);
    return true;
}
