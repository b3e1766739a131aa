/* The file behind a loaded module, opened for its symbols and lines. Call these inside lock_run. */
#pragma once

#include <backtrace.h>

#include "core/base.h"

struct module_file {
    struct backtrace_state *state; /* it takes offsets; null if the file is gone */
    char path[];
};

/* Null if no module holds the address. The result lasts. */
const struct module_file *module_file_at(uintptr_t address, uintptr_t *offset);

struct symbol {
    const char *name; /* mangled; null if there is no symbol, and then the rest means nothing */
    uintptr_t start;  /* an address */
    size_t size;
};

struct symbol module_file_symbol_at(uintptr_t address);

/* For libbacktrace: a module without symbols is no error to us. */
void module_file_ignore_error(void *data, const char *message, int number);
