/* The program and the shared libraries that are loaded with it. Safe under the lock. */
#pragma once

#include <elf.h>

#include "util/base.h"

struct module {
    const char *name; /* as the loader has it, empty for the program; valid while the module is loaded */
    uintptr_t bias;   /* an address less this is an offset as the file's symbols have it */
    uintptr_t start;
    const Elf64_Phdr *segments;
    size_t segment_count;
};

bool module_holds(const struct module *module, uintptr_t address);

/* Whether all these bytes lie in one readable segment. */
bool module_can_read(const struct module *module, uintptr_t address, size_t size);

/* Whether the address lies in a segment that the loader could write to. */
bool module_can_write(const struct module *module, uintptr_t address);

/* The first segment of this type, or null. */
const Elf64_Phdr *module_segment(const struct module *module, uint32_t type);

/* False if no module holds the address. */
bool module_at(uintptr_t address, struct module *module);

/* Finds a module for whose name `wanted` is true, after skipping that many of them in load order. A null `wanted`
 * takes any. */
bool module_named(bool (*wanted)(const char *name), size_t skip, struct module *module);

/* Visits the modules in load order until the visitor returns true, and says whether it did. None comes or goes
 * meanwhile, so the visitor must take neither our lock nor the loader's. */
typedef bool module_visitor(const struct module *module, void *data);
bool module_each(module_visitor *visitor, void *data);

struct module_census {
    uintptr_t bias;
    size_t place;   /* in load order, of the module with that bias */
    size_t count;   /* of the modules that are loaded */
    uint64_t loads; /* how many were ever loaded */
};

struct module_census module_census(const struct module *module);

/* Whether the address lies in cudacheck itself. */
bool module_is_ours(uintptr_t address);

/* The name to show for a module. */
const char *module_title(const struct module *module);

/* Whether a module of this name is the shared runtime, or the driver. Python wheels add a hash to the names. */
bool module_is_runtime(const char *name);
bool module_is_driver(const char *name);

/* Grows whenever a module is unloaded: addresses mean the same code only within one generation. */
uint64_t module_generation(void);

/* Calls `forget` if a module has gone since the last time. Meanwhile no module comes or goes, and no other thread gets
 * past this function. So `forget` must not take the lock, whose holder can be waiting for the loader's list. */
void module_note_unloading(void (*forget)(void));
