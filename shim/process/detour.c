#include "process/detour.h"

#include <sys/mman.h>
#include <unistd.h>

#include "arch/convention.h"
#include "arch/prologue.h"
#include "util/elf_file.h"

enum { STEP = 1 << 20 };

struct trampoline {
    uint8_t to_replacement[PROLOGUE_FAR_JUMP_SIZE];
    uint8_t original[PROLOGUE_MOVED_SIZE];
};

static bool is_in_reach(uintptr_t start, size_t size, uintptr_t low, uintptr_t high, size_t reach) {
    return max_u64(start + size, high) - min_u64(start, low) < reach;
}

/* Below the module, since the heap grows above a program. Where that place is taken, the kernel offers another. */
void *detour_map_near(const struct module *module, uintptr_t low, uintptr_t high, size_t reach, size_t size) {
    uintptr_t wanted = (module->start - size) & -(uintptr_t)getpagesize();
    for (; wanted > STEP && is_in_reach(wanted, size, low, high, reach); wanted -= STEP) {
        void *got = mmap((void *)wanted, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (got == MAP_FAILED) break;
        if (is_in_reach((uintptr_t)got, size, low, high, reach)) return got;
        munmap(got, size);
    }
    return NULL;
}

static void note_match(struct detour *detour, const struct module *module, const struct elf_file *file,
                       const elf_symbol *symbol) {
    uint8_t *address = (uint8_t *)(module->bias + symbol->st_value);
    if (address == detour->address) return;
    const uint8_t *in_file = elf_file_code(file, symbol);
    bool is_intact = module_can_read(module, (uintptr_t)address, symbol->st_size) &&
                     (ELF64_ST_TYPE(symbol->st_info) != STT_FUNC ||
                      (in_file && memcmp(address, in_file, min_u64(symbol->st_size, PROLOGUE_MAX)) == 0));
    detour->address = ++detour->matches == 1 && is_intact ? address : NULL;
    detour->size = symbol->st_size;
}

void detours_find(const struct module *module, struct detour *detours, size_t count) {
    struct bytes bytes;
    bytes_map(&bytes, module->name);
    struct elf_file file = elf_file_of(bytes);
    for (const elf_symbol *symbol = file.symbols; symbol < file.symbols + file.symbol_count; symbol++) {
        const char *name = symbol->st_size ? bytes_text(file.names, symbol->st_name) : NULL;
        for (struct detour *detour = detours; name && detour < detours + count; detour++) {
            if (glob_matches(detour->symbol, name) && !strstr(name, ".cold")) note_match(detour, module, &file, symbol);
        }
    }
    bytes_unmap(bytes);
}

bool detour_is_possible(const struct detour *detour) {
    return detour->address && prologue_movable(detour->address, detour->size);
}

/* The code stays executable throughout: a system that forbids changed code then refuses before any change. */
bool detour_install(const struct module *module, struct detour *detour, void *replacement) {
    if (!detour_is_possible(detour)) return false;
    size_t moved = prologue_movable(detour->address, detour->size);
    uintptr_t low = (uintptr_t)detour->address & -(uintptr_t)getpagesize();
    uintptr_t high = (uintptr_t)detour->address + moved;
    struct trampoline *trampoline = detour_map_near(module, low, high, prologue_reach(moved), sizeof *trampoline);
    if (!trampoline) return false;
    prologue_move(trampoline->original, detour->address, moved);
    const void *entry = detour->returns_struct ? entry_with_result(replacement) : replacement;
    prologue_write_far_jump(trampoline->to_replacement, entry, (uintptr_t)replacement);
    if (mprotect(trampoline, sizeof *trampoline, PROT_READ | PROT_EXEC) != 0 ||
        mprotect((void *)low, high - low, PROT_READ | PROT_WRITE | PROT_EXEC) != 0) {
        munmap(trampoline, sizeof *trampoline);
        return false;
    }
    detour->original = trampoline->original;
    prologue_write_jump(detour->address, trampoline->to_replacement);
    mprotect((void *)low, high - low, PROT_READ | PROT_EXEC);
    return true;
}
