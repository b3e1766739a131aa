/* Finds a static runtime's functions in the symbol table, where they are local symbols. */
#include "arch/prologue.h"
#include "intercept/runtime_code.h"
#include "process/coverage.h"
#include "util/elf_file.h"

/* The same name in memory that outlasts the file's mapping, or null if the function is of no use to us. */
static const char *depot_name(const char *name) {
    if (!name || !starts_with(name + strspn(name, "_"), "cuda")) return NULL;
    for (int major = API_OLDEST_MAJOR; major <= API_NEWEST_MAJOR; major++) {
        const struct api_function *function = api_find_symbol(name, major);
        if (function) return api_symbol(function);
    }
    return strcmp(name, RUNTIME_ERROR_TEXT) == 0 ? RUNTIME_ERROR_TEXT : NULL;
}

void runtime_code_from_symbols(struct runtime_code *code, const struct module *module) {
    struct bytes bytes;
    bytes_map(&bytes, module->name[0] ? module->name : "/proc/self/exe");
    struct elf_file file = elf_file_of(bytes);
    for (size_t i = 0; i < file.symbol_count; i++) {
        const elf_symbol *symbol = &file.symbols[i];
        const char *name = depot_name(elf_file_function_name(&file, symbol));
        const uint8_t *in_file = name && symbol->st_size ? elf_file_code(&file, symbol) : NULL;
        uintptr_t entry = module->bias + symbol->st_value;
        if (!in_file || code->count == API_COUNT || !module_can_read(module, entry, symbol->st_size)) continue;
        if (memcmp((const void *)entry, in_file, min_u64(symbol->st_size, PROLOGUE_MAX)) == 0) {
            code->functions[code->count++] = (struct runtime_function){name, (uint8_t *)entry, symbol->st_size};
        } else {
            coverage_add_gap("a debugger or another tool has changed its code", "%s", name);
        }
    }
    bytes_unmap(bytes);
}
