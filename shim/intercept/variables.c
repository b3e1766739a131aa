#include "intercept/variables.h"

#include "core/hash.h"
#include "core/imports.h"
#include "core/lock.h"

static uintptr_t own_variable(const struct module *module, const struct import *import) {
    const Elf64_Sym *symbol = import->symbol;
    bool is_own_variable = ELF64_ST_TYPE(symbol->st_info) == STT_OBJECT && symbol->st_shndx != SHN_UNDEF;
    if (!is_own_variable || !module_is_ours(import->value)) return import->value;
    return module->bias + symbol->st_value + import->relocation->r_addend;
}

void variables_restore(uintptr_t caller) {
    static uint64_t last_done; /* such a library asks for hundreds of names in a row */
    struct module module;
    if (!module_at(caller, &module)) return;
    lock_acquire();
    uint64_t key = hash_number(hash_number(HASH_START, module.start), module_generation());
    if (key != last_done) imports_rebind(&module, own_variable);
    last_done = key;
    lock_release();
}
