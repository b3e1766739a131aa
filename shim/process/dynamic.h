/* The dynamic section of a loaded module: its symbols, its relocations and the libraries that it needs. Reading it
 * takes none of the loader's locks, and leaves dlerror alone. */
#pragma once

#include "process/module.h"

struct relocation_table {
    const Elf64_Rela *rows;
    size_t first, end; /* those before `first` are relative, and name no symbol */
};

/* What the module lacks is null. */
struct dynamic {
    struct module module;
    const Elf64_Dyn *entries;
    const Elf64_Sym *symbols;
    const char *names;
    const char *soname;
    const uint32_t *gnu_hash, *hash;
    const Elf64_Versym *versions;
    const char *defined_versions, *needed_versions;
    struct relocation_table data, calls;
    bool has_start_up_code;
};

struct dynamic dynamic_of(const struct module *module);

/* The name of the version that a symbol of the table has or asks for, or null. */
const char *dynamic_version(const struct dynamic *dynamic, const Elf64_Sym *symbol);

struct definition {
    void *address; /* null if there is none */
    size_t size;
    bool is_variable;
};

/* The module's definition that satisfies an import of this name. `version` can be null. */
struct definition dynamic_find(const struct dynamic *dynamic, const char *name, const char *version);

/* The address of a module's own symbol, or null. */
void *dynamic_lookup(const struct module *module, const char *name);
