/* The slots through which a loaded module reaches symbols by name. */
#pragma once

#include "arch/abi.h"
#include "process/dynamic.h"

struct import {
    const char *name;
    const Elf64_Sym *symbol;
    const Elf64_Rela *relocation;
    uint32_t type; /* one of RELOCATION_* */
    void *slot;
    uintptr_t value; /* what the slot holds; 0 for the copy of a variable */
};

void imports_each(const struct dynamic *dynamic, void (*visit)(const struct import *import, void *data), void *data);

/* Writes to the slot, also where the loader has made it read-only. */
void imports_store(const struct module *module, const struct import *import, const void *bytes, size_t size);

/* Has the driver call `replacement` in place of the function with this name. */
void imports_replace_drivers(const char *name, void *replacement);
