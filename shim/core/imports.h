/* The slots through which a loaded module reaches symbols by name. Call these under the lock. */
#pragma once

#include "core/module.h"

struct import {
    const char *name;
    const Elf64_Sym *symbol;
    const Elf64_Rela *relocation;
    uintptr_t value; /* what the slot holds */
};

/* Returns what the slot is to hold. */
typedef uintptr_t import_rule(const struct module *module, const struct import *import);

void imports_rebind(const struct module *module, import_rule *rule);
