#include "intercept/redirect.h"

#include <sys/mman.h>

#include "arch/x86_64/prologue.h"
#include "intercept/gate.h"
#include "intercept/hooks.h"

enum { LOAD_SIZE = 10, FAR_JUMP_SIZE = 14, PAGE = 4096, STEP = 1 << 20 };

/* A five-byte jump reaches 2 GiB, and cudacheck is farther away than that. */
struct trampoline {
    uint8_t to_gate[LOAD_SIZE + FAR_JUMP_SIZE];
    uint8_t original[PROLOGUE_MAX + PROLOGUE_JUMP_SIZE]; /* the moved prologue, then a jump to the rest */
    struct hook hook;
};

static void write_way_to_gate(uint8_t *at, const struct hook *hook) {
    static const uint8_t load_r11[] = {0x49, 0xbb};
    static const uint8_t jump_through_next_word[] = {0xff, 0x25, 0, 0, 0, 0};
    at = mempcpy(at, load_r11, sizeof load_r11);
    at = mempcpy(at, &(uintptr_t){(uintptr_t)hook}, sizeof(uintptr_t));
    at = mempcpy(at, jump_through_next_word, sizeof jump_through_next_word);
    memcpy(at, &(uintptr_t){(uintptr_t)gate}, sizeof(uintptr_t));
}

static void write_near_jump(uint8_t *at, const uint8_t *target) {
    int32_t distance = (int32_t)(target - (at + PROLOGUE_JUMP_SIZE));
    at[0] = 0xe9;
    memcpy(at + 1, &distance, sizeof distance);
}

static bool is_in_reach(uintptr_t start, size_t size, uintptr_t low, uintptr_t high) {
    return max_u64(start + size, high) - min_u64(start, low) < INT32_MAX;
}

/* Below the module, since the heap grows above a program. Where that place is taken, the kernel offers another. */
static void *map_near(const struct module *module, uintptr_t low, uintptr_t high, size_t size) {
    uintptr_t wanted = (module->start - size) & -(uintptr_t)PAGE;
    for (; wanted > STEP && is_in_reach(wanted, size, low, high); wanted -= STEP) {
        void *got = mmap((void *)wanted, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (got == MAP_FAILED) break;
        if (is_in_reach((uintptr_t)got, size, low, high)) return got;
        munmap(got, size);
    }
    return NULL;
}

struct trampolines redirect_all(const struct module *module, const struct redirect *redirects, size_t count,
                                struct runtime_queries runtime) {
    uintptr_t low = UINTPTR_MAX;
    uintptr_t high = 0;
    for (size_t i = 0; i < count; i++) {
        low = min_u64(low, (uintptr_t)redirects[i].entry & -(uintptr_t)PAGE);
        high = max_u64(high, (uintptr_t)redirects[i].entry + PROLOGUE_JUMP_SIZE);
    }
    const size_t size = count * sizeof(struct trampoline);
    struct trampoline *trampolines = map_near(module, low, high, size);
    if (!trampolines) return (struct trampolines){0};
    for (size_t i = 0; i < count; i++) {
        const struct redirect *redirect = &redirects[i];
        struct trampoline *trampoline = &trampolines[i];
        memcpy(trampoline->original, redirect->entry, redirect->moved);
        write_near_jump(trampoline->original + redirect->moved, redirect->entry + redirect->moved);
        trampoline->hook = hooks_make(redirect->function, trampoline->original, runtime);
        write_way_to_gate(trampoline->to_gate, &trampoline->hook);
    }
    /* The code stays executable throughout: a system that forbids changed code then refuses before any change. */
    if (mprotect(trampolines, size, PROT_READ | PROT_EXEC) != 0 ||
        mprotect((void *)low, high - low, PROT_READ | PROT_WRITE | PROT_EXEC) != 0) {
        munmap(trampolines, size);
        return (struct trampolines){0};
    }
    for (size_t i = 0; i < count; i++) write_near_jump(redirects[i].entry, trampolines[i].to_gate);
    mprotect((void *)low, high - low, PROT_READ | PROT_EXEC);
    return (struct trampolines){trampolines, size};
}

void redirect_release(struct trampolines trampolines) { munmap(trampolines.start, trampolines.size); }
