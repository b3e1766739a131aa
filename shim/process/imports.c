#include "process/imports.h"

#include <stdatomic.h>
#include <sys/mman.h>
#include <unistd.h>

#include "process/driver.h"
#include "process/lock.h"

void imports_each(const struct dynamic *dynamic, void (*visit)(const struct import *import, void *data), void *data) {
    const struct relocation_table tables[] = {dynamic->data, dynamic->calls};
    for (const struct relocation_table *table = tables; table < tables + COUNT_OF(tables); table++) {
        for (size_t i = table->first; table->rows && i < table->end; i++) {
            const Elf64_Rela *relocation = &table->rows[i];
            uint32_t type = ELF64_R_TYPE(relocation->r_info);
            bool is_address =
                type == RELOCATION_GLOB_DAT || type == RELOCATION_ABSOLUTE || type == RELOCATION_JUMP_SLOT;
            if (!is_address && type != RELOCATION_COPY) continue;
            const Elf64_Sym *symbol = &dynamic->symbols[ELF64_R_SYM(relocation->r_info)];
            void *slot = (void *)(dynamic->module.bias + relocation->r_offset);
            struct import import = {dynamic->names + symbol->st_name, symbol, relocation, type, slot, 0};
            if (is_address) memcpy(&import.value, slot, sizeof import.value);
            visit(&import, data);
        }
    }
}

void imports_store(const struct module *module, const struct import *import, const void *bytes, size_t size) {
    if (!module_can_write(module, (uintptr_t)import->slot)) return;
    const Elf64_Phdr *sealed = module_segment(module, PT_GNU_RELRO);
    const uintptr_t page = getpagesize();
    uintptr_t start = (uintptr_t)import->slot & -page;
    uintptr_t end = rounded_up((uintptr_t)import->slot + size, page);
    if (sealed) start = max_u64(start, (module->bias + sealed->p_vaddr) & -page);
    if (sealed) end = min_u64(end, (module->bias + sealed->p_vaddr + sealed->p_memsz) & -page);
    bool is_sealed = sealed && start < end;
    lock_acquire();
    if (!is_sealed || mprotect((void *)start, end - start, PROT_READ | PROT_WRITE) == 0) {
        if (size == sizeof(uintptr_t) && (uintptr_t)import->slot % size == 0) { /* another thread can be reading it */
            atomic_store_explicit((_Atomic uintptr_t *)import->slot, *(const uintptr_t *)bytes, memory_order_release);
        } else {
            memcpy(import->slot, bytes, size);
        }
        if (is_sealed) mprotect((void *)start, end - start, PROT_READ);
    }
    lock_release();
}

struct replacing {
    struct module module;
    const char *name;
    void *replacement;
};

static void replace(const struct import *import, void *data) {
    const struct replacing *replacing = data;
    if (import->type == RELOCATION_COPY || strcmp(import->name, replacing->name) != 0) return;
    imports_store(&replacing->module, import, (const void *)&replacing->replacement, sizeof(void *));
}

void imports_replace_drivers(const char *name, void *replacement) {
    struct replacing replacing = {.name = name, .replacement = replacement};
    lock_acquire();
    if (driver_module(&replacing.module)) {
        struct dynamic dynamic = dynamic_of(&replacing.module);
        imports_each(&dynamic, replace, &replacing);
    }
    lock_release();
}
