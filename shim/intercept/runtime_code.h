/* Where the public functions of a static runtime are, in a loaded module. */
#pragma once

#include "api/api.h"
#include "process/module.h"

struct runtime_function {
    const char *symbol; /* as the API's table has it, or a name in the module's memory */
    uint8_t *entry;
    size_t size;
};

struct runtime_code {
    struct runtime_function functions[API_COUNT];
    size_t count;
    uintptr_t housekeeping_start, housekeeping_end; /* __cudaRegister* and their like, where no symbol names them */
};

#define RUNTIME_ERROR_TEXT "cudaGetErrorString"

/* Each adds what it finds. The first reads the symbol table in the module's file. The second needs no symbols, and
 * finds runtimes from 12.9 on. */
void runtime_code_from_symbols(struct runtime_code *code, const struct module *module);
void runtime_code_from_names(struct runtime_code *code, const struct module *module);

/* The function of this symbol, or null. */
const struct runtime_function *runtime_code_find(const struct runtime_code *code, const char *symbol);

/* The runtime's major version, or 0 if it cannot be told. */
int runtime_code_major(const struct runtime_code *code, const struct module *module);
