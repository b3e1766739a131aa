#include "intercept/variables.h"

#include <link.h>
#include <sys/mman.h>

#include "core/hash.h"
#include "core/lock.h"
#include "core/module.h"

enum { PAGE = 4096 };

struct relocations {
    const Elf64_Rela *table;
    size_t count, relative_count; /* the relative ones come first, and name no symbol */
    const Elf64_Sym *symbols;
    uintptr_t read_only_start, read_only_end;
};

static void read_dynamic(struct relocations *found, const Elf64_Dyn *entry, uintptr_t bias) {
    for (; entry->d_tag != DT_NULL; entry++) {
        /* The loader has added the bias already, unless the section is read-only. */
        uintptr_t address = entry->d_un.d_ptr + (entry->d_un.d_ptr < bias ? bias : 0);
        if (entry->d_tag == DT_RELA) found->table = (const Elf64_Rela *)address;
        if (entry->d_tag == DT_SYMTAB) found->symbols = (const Elf64_Sym *)address;
        if (entry->d_tag == DT_RELASZ) found->count = entry->d_un.d_val / sizeof *found->table;
        if (entry->d_tag == DT_RELACOUNT) found->relative_count = entry->d_un.d_val;
    }
}

static struct relocations relocations_of(const struct module *module) {
    struct relocations found = {0};
    for (const Elf64_Phdr *segment = module->segments; segment < module->segments + module->segment_count; segment++) {
        uintptr_t start = module->bias + segment->p_vaddr;
        if (segment->p_type == PT_DYNAMIC) read_dynamic(&found, (const Elf64_Dyn *)start, module->bias);
        if (segment->p_type != PT_GNU_RELRO) continue;
        found.read_only_start = start & -(uintptr_t)PAGE;
        found.read_only_end = (start + segment->p_memsz) & -(uintptr_t)PAGE;
    }
    return found;
}

static void store(const struct relocations *relocations, uintptr_t *slot, uintptr_t value) {
    uintptr_t page = (uintptr_t)slot & -(uintptr_t)PAGE;
    bool read_only = page >= relocations->read_only_start && page < relocations->read_only_end;
    if (read_only && mprotect((void *)page, PAGE, PROT_READ | PROT_WRITE) != 0) return;
    *slot = value;
    if (read_only) mprotect((void *)page, PAGE, PROT_READ);
}

static void restore(const struct module *module) {
    struct relocations relocations = relocations_of(module);
    for (size_t i = relocations.relative_count; relocations.table && relocations.symbols && i < relocations.count;
         i++) {
        const Elf64_Rela *relocation = &relocations.table[i];
        const Elf64_Sym *symbol = &relocations.symbols[ELF64_R_SYM(relocation->r_info)];
        uint32_t type = ELF64_R_TYPE(relocation->r_info);
        bool is_own_variable = ELF64_ST_TYPE(symbol->st_info) == STT_OBJECT && symbol->st_shndx != SHN_UNDEF;
        uintptr_t *slot = (uintptr_t *)(module->bias + relocation->r_offset);
        if (is_own_variable && (type == R_X86_64_GLOB_DAT || type == R_X86_64_64) && module_is_ours(*slot)) {
            store(&relocations, slot, module->bias + symbol->st_value + relocation->r_addend);
        }
    }
}

void variables_restore(uintptr_t caller) {
    static uint64_t last_done; /* such a library asks for hundreds of names in a row */
    struct module module;
    if (!module_at(caller, &module)) return;
    lock_acquire();
    uint64_t key = hash_number(hash_number(HASH_START, module.start), module_generation());
    if (key != last_done) restore(&module);
    last_done = key;
    lock_release();
}
