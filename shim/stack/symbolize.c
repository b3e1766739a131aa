/* libbacktrace reads every module of a process at its first look-up, and none that is loaded later. We want the few
 * modules on a stack, whenever they came. So each module gets a state of its own, in which it is the whole program,
 * loaded at address 0. */
#include "stack/symbolize.h"

#include <backtrace.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/hash.h"
#include "core/map.h"
#include "core/module.h"
#include "core/scratch.h"
#include "stack/names.h"

enum { FRAMES_MAX = 4 * RAW_STACK_DEPTH };

struct module_file {
    char *path;
    struct backtrace_state *state; /* null if the file is gone */
};

/* The Makefile renames libbacktrace's calls of dl_iterate_phdr to this. */
int symbolize_only_module(int (*visit)(struct dl_phdr_info *, size_t, void *), void *data);
int symbolize_only_module(int (*visit)(struct dl_phdr_info *, size_t, void *), void *data) {
    struct dl_phdr_info program = {.dlpi_name = ""};
    return visit(&program, sizeof program, data);
}

static void ignore_error(void *data, const char *message, int number) { (void)data, (void)message, (void)number; }

/* The kernel's line for the mapping at `address`, from malloc, or null. Unlike the loader's name for a module, its
 * path is absolute, and is marked where the file was replaced since. */
static char *mapping_line(uintptr_t address) {
    FILE *maps = fopen("/proc/self/maps", "re");
    if (!maps) return NULL;
    char *line = NULL;
    size_t size = 0;
    bool found = false;
    while (!found && getline(&line, &size, maps) > 0) {
        char *end;
        found = strtoul(line, &end, 16) <= address && address < strtoul(end + 1, NULL, 16) && strchr(line, '/');
    }
    fclose(maps);
    if (!found) free(line);
    return found ? line : NULL;
}

static struct module_file *open_file(const struct module *module, const char *mapping) {
    const char *path = mapping ? strchr(mapping, '/') : module->name[0] ? module->name : module_title(module);
    const char *deleted = strstr(path, " (deleted)\n");
    struct module_file *file = calloc(1, sizeof *file);
    if (!file || !(file->path = strndup(path, deleted ? (size_t)(deleted - path) : strcspn(path, "\n")))) {
        free(file);
        return NULL;
    }
    /* Given a file that it cannot open, libbacktrace reads the program's in its place. */
    const char *source = deleted && !module->name[0] ? "/proc/self/exe" : deleted ? NULL : file->path;
    if (source && access(source, R_OK) == 0) file->state = backtrace_create_state(source, false, ignore_error, NULL);
    return file;
}

static const struct module_file *file_of(const struct module *module) {
    static struct map by_address; /* within one generation */
    static struct map by_inode;   /* a state cannot be freed, so a module that is loaded again gets its old one */
    static uint64_t generation;
    if (generation != module_generation()) map_clear(&by_address);
    generation = module_generation();

    struct module_file *file = map_get(&by_address, module->start);
    if (file) return file;
    char *mapping = mapping_line(module->start);
    struct stat status = {0};
    if (mapping) stat(scratch_printf("%.*s", (int)strcspn(strchr(mapping, '/'), "\n"), strchr(mapping, '/')), &status);
    uint64_t key = hash_text(HASH_START, mapping ? strchr(mapping, '/') : module->name);
    key = hash_bytes(hash_number(key, status.st_ino), &status.st_mtim, sizeof status.st_mtim);
    file = map_get(&by_inode, key);
    if (!file && (file = open_file(module, mapping))) map_put(&by_inode, key, file);
    if (mapping) map_put(&by_address, module->start, file);
    free(mapping);
    return file;
}

static void set_name(struct frame *frame, const char *symbol) {
    frame->signature = symbol ? names_signature(symbol) : NULL;
    frame->function = symbol ? names_function(frame->signature) : NULL;
}

struct symbol {
    const char *name;
    uintptr_t start;
};

static void take_symbol(void *data, uintptr_t offset, const char *name, uintptr_t start, uintptr_t size) {
    (void)offset, (void)size;
    *(struct symbol *)data = (struct symbol){name, start};
}

static struct symbol symbol_at(const struct module_file *file, uintptr_t offset) {
    struct symbol symbol = {0};
    if (file && file->state) backtrace_syminfo(file->state, offset, take_symbol, ignore_error, &symbol);
    return symbol;
}

struct lookup {
    struct stack *stack;
    struct frame place; /* the module and the offset */
};

static int add_frame(void *data, uintptr_t offset, const char *file, int line, const char *function) {
    (void)offset;
    struct lookup *lookup = data;
    if (lookup->stack->count == FRAMES_MAX) return 1;
    struct frame *frame = &lookup->stack->frames[lookup->stack->count++];
    *frame = lookup->place;
    if (file && line > 0) {
        frame->file = scratch_printf("%s", file);
        frame->line = line;
    }
    set_name(frame, function);
    return 0;
}

static void add_frames(struct stack *stack, uintptr_t address) {
    struct module module;
    const struct module_file *file = module_at(address, &module) ? file_of(&module) : NULL;
    struct lookup lookup = {stack, {.offset = address}};
    if (file) lookup.place = (struct frame){.module = file->path, .offset = address - module.bias};

    size_t before = stack->count;
    if (file && file->state) backtrace_pcinfo(file->state, lookup.place.offset, add_frame, ignore_error, &lookup);
    if (stack->count == before) add_frame(&lookup, 0, NULL, 0, NULL);

    /* Debug information gives a static function or a lambda no scope; the symbol table does. */
    const char *symbol = symbol_at(file, lookup.place.offset).name;
    if (symbol && stack->count > before) set_name(&stack->frames[stack->count - 1], symbol);
}

struct stack stack_symbolize(const struct raw_stack *raw, size_t depth) {
    struct stack stack = {.frames = raw ? scratch_alloc(FRAMES_MAX * sizeof *stack.frames) : NULL};
    for (size_t i = 0; stack.frames && i < raw->depth && i < depth; i++) add_frames(&stack, raw->addresses[i]);
    return stack;
}

const char *stack_function_at(uintptr_t address) {
    struct module module;
    if (!module_at(address, &module)) return NULL;
    struct symbol symbol = symbol_at(file_of(&module), address - module.bias);
    return symbol.name && symbol.start == address - module.bias ? names_signature(symbol.name) : NULL;
}
