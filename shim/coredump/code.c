#include "coredump/code.h"

#include "coredump/layout.h"
#include "util/scratch.h"

/* A device function that was compiled into a kernel lies inside it, and is named $KERNEL$FUNCTION. */
static const char *own_symbol(const char *symbol) {
    const char *second = symbol[0] == '$' ? strchr(symbol + 1, '$') : NULL;
    return second ? second + 1 : symbol;
}

static struct function in_cubin(struct bytes bytes, uint64_t address) {
    struct function function = {.cubin = elf_file_of(bytes)};
    uint64_t size = UINT64_MAX;
    for (size_t i = 0; i < function.cubin.symbol_count; i++) {
        const elf_symbol *symbol = &function.cubin.symbols[i];
        bool holds = symbol->st_value && address - symbol->st_value < symbol->st_size; /* at 0, it was never loaded */
        const char *name = holds ? elf_file_function_name(&function.cubin, symbol) : NULL;
        if (name && symbol->st_other & SYMBOL_IS_KERNEL) function.kernel = name;
        if (!name || symbol->st_size >= size) continue;
        function.symbol = own_symbol(name);
        function.start = symbol->st_value;
        size = symbol->st_size;
    }
    return function;
}

struct function code_at(const struct elf_file *dump, uint64_t address) {
    struct function function = {0};
    for (size_t i = 0; address && i < dump->section_count && !function.symbol; i++) {
        if (dump->sections[i].sh_type == SECTION_CUBIN) function = in_cubin(elf_file_section(dump, i), address);
    }
    return function;
}

const char **code_kernels(const struct elf_file *cubin, size_t *count) {
    const char **kernels = scratch_alloc(cubin->symbol_count * sizeof *kernels);
    *count = 0;
    for (size_t i = 0; kernels && i < cubin->symbol_count; i++) {
        const elf_symbol *symbol = &cubin->symbols[i];
        const char *name = symbol->st_other & SYMBOL_IS_KERNEL ? elf_file_function_name(cubin, symbol) : NULL;
        if (name) kernels[(*count)++] = scratch_printf("%s", name);
    }
    return kernels;
}
