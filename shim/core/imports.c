#include "core/imports.h"

#include <sys/mman.h>

enum { PAGE = 4096 };

struct table {
    const Elf64_Rela *rows;
    size_t first, end; /* those before `first` are relative, and name no symbol */
};

struct relocations {
    struct table data, calls;
    const Elf64_Sym *symbols;
    const char *names;
    uintptr_t read_only_start, read_only_end;
};

static void read_dynamic(struct relocations *found, const Elf64_Dyn *entry, uintptr_t bias) {
    for (; entry->d_tag != DT_NULL; entry++) {
        /* The loader has added the bias already, unless the section is read-only. */
        uintptr_t address = entry->d_un.d_ptr + (entry->d_un.d_ptr < bias ? bias : 0);
        if (entry->d_tag == DT_RELA) found->data.rows = (const Elf64_Rela *)address;
        if (entry->d_tag == DT_RELASZ) found->data.end = entry->d_un.d_val / sizeof(Elf64_Rela);
        if (entry->d_tag == DT_RELACOUNT) found->data.first = entry->d_un.d_val;
        if (entry->d_tag == DT_JMPREL) found->calls.rows = (const Elf64_Rela *)address;
        if (entry->d_tag == DT_PLTRELSZ) found->calls.end = entry->d_un.d_val / sizeof(Elf64_Rela);
        if (entry->d_tag == DT_SYMTAB) found->symbols = (const Elf64_Sym *)address;
        if (entry->d_tag == DT_STRTAB) found->names = (const char *)address;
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

static void rebind_table(const struct module *module, const struct relocations *relocations, struct table table,
                         import_rule *rule) {
    for (size_t i = table.first; table.rows && i < table.end; i++) {
        const Elf64_Rela *relocation = &table.rows[i];
        uint32_t type = ELF64_R_TYPE(relocation->r_info);
        if (type != R_X86_64_GLOB_DAT && type != R_X86_64_64 && type != R_X86_64_JUMP_SLOT) continue;
        const Elf64_Sym *symbol = &relocations->symbols[ELF64_R_SYM(relocation->r_info)];
        uintptr_t *slot = (uintptr_t *)(module->bias + relocation->r_offset);
        struct import import = {relocations->names + symbol->st_name, symbol, relocation, *slot};
        uintptr_t value = rule(module, &import);
        if (value != import.value) store(relocations, slot, value);
    }
}

void imports_rebind(const struct module *module, import_rule *rule) {
    struct relocations relocations = relocations_of(module);
    if (!relocations.symbols || !relocations.names) return;
    rebind_table(module, &relocations, relocations.data, rule);
    rebind_table(module, &relocations, relocations.calls, rule);
}
