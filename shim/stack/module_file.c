/* libbacktrace reads every module of a process at its first look-up, and none that is loaded later. We want the few
 * modules on a stack, whenever they came. So each module gets a state of its own, in which it is the whole program,
 * loaded at address 0. */
#include "stack/module_file.h"

#include <errno.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "process/module.h"
#include "util/hash.h"
#include "util/map.h"
#include "util/mappings.h"
#include "util/scratch.h"

/* The Makefile renames libbacktrace's calls of dl_iterate_phdr to this. */
int symbolize_only_module(int (*visit)(struct dl_phdr_info *, size_t, void *), void *data);
int symbolize_only_module(int (*visit)(struct dl_phdr_info *, size_t, void *), void *data) {
    struct dl_phdr_info program = {.dlpi_name = ""};
    return visit(&program, sizeof program, data);
}

void module_file_ignore_error(void *data, const char *message, int number) { (void)data, (void)message, (void)number; }

/* The kernel's path for the mapping at `address`, or null. Unlike the loader's name for a module it is absolute, and
 * is marked where the file was replaced since. */
static const char *mapped_path(uintptr_t address) {
    struct mapping mapping;
    if (!mapping_at(address, &mapping)) return NULL;
    const char *path = mapping.name[0] == '/' ? scratch_printf("%s", mapping.name) : NULL;
    free(mapping.name);
    return path;
}

static struct module_file *open_file(const struct module *module, const char *path) {
    const char *deleted = strstr(path, " (deleted)");
    size_t length = deleted ? (size_t)(deleted - path) : strlen(path);
    struct module_file *file = calloc(1, sizeof *file + length + 1);
    if (!file) return NULL;
    snprintf(file->path, length + 1, "%s", path);

    /* Given a file that it cannot open, libbacktrace reads the program's in its place. */
    const char *source = !deleted ? file->path : module->name[0] ? NULL : "/proc/self/exe";
    if (source && access(source, R_OK) == 0) {
        file->source = source;
        file->state = backtrace_create_state(source, false, module_file_ignore_error, NULL);
    }
    return file;
}

/* A state cannot be freed, so a module that is loaded again gets its old one. */
static struct module_file *find_or_open(const struct module *module, const char *path) {
    static struct map by_identity;
    struct stat status = {0};
    stat(path, &status);
    uint64_t key = hash_number(hash_text(HASH_START, path), status.st_ino);
    key = hash_bytes(key, &status.st_mtim, sizeof status.st_mtim);
    struct module_file *file = map_get(&by_identity, key);
    if (!file && (file = open_file(module, path))) map_put(&by_identity, key, file);
    return file;
}

const struct module_file *module_file_at(uintptr_t address, uintptr_t *offset) {
    static struct map by_start;
    static uint64_t generation;
    if (generation != module_generation()) map_clear(&by_start);
    generation = module_generation();

    struct module module;
    if (!module_at(address, &module)) return NULL;
    *offset = address - module.bias;
    struct module_file *file = map_get(&by_start, module.start);
    if (file) return file;
    const char *path = mapped_path(module.start);
    if (!path) return find_or_open(&module, module.name[0] ? module.name : program_invocation_name);
    file = find_or_open(&module, path);
    map_put(&by_start, module.start, file);
    return file;
}

void module_file_find_places(const struct module_file *file, uintptr_t offset, struct debug_places *found) {
    found->count = 0;
    found->problem =
        file->source ? NULL : scratch_printf("%s has changed since it was loaded, or cannot be read", file->path);
    if (file->source && !file->debug_info)
        ((struct module_file *)file)->debug_info = debug_info_open(file->source, file->path);
    if (file->debug_info) debug_info_find(file->debug_info, offset, found);
}

static void take_symbol(void *data, uintptr_t offset, const char *name, uintptr_t start, uintptr_t size) {
    struct symbol *symbol = data;
    *symbol = (struct symbol){name, symbol->start - offset + start, size};
}

struct symbol module_file_symbol_at(uintptr_t address) {
    uintptr_t offset;
    const struct module_file *file = module_file_at(address, &offset);
    struct symbol symbol = {.start = address};
    if (file && file->state) backtrace_syminfo(file->state, offset, take_symbol, module_file_ignore_error, &symbol);
    return symbol;
}
