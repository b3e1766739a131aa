/* The file behind a loaded module, opened for its symbols and lines. Call these inside lock_run. */
#pragma once

#include <backtrace.h>

#include "stack/debug_info.h"

struct module_file {
    struct backtrace_state *state; /* it takes offsets; null if the file is gone */
    const char *source;            /* where its contents are, if there is a state */
    struct debug_info *debug_info; /* once it is needed */
    char path[];
};

/* Null if no module holds the address. The result lasts. */
const struct module_file *module_file_at(uintptr_t address, uintptr_t *offset);

/* For an offset of which libbacktrace knows too little. */
void module_file_find_places(const struct module_file *file, uintptr_t offset, struct debug_places *found);

struct symbol {
    const char *name; /* mangled; null if there is no symbol, and then the rest means nothing */
    uintptr_t start;  /* an address */
    size_t size;
};

struct symbol module_file_symbol_at(uintptr_t address);

/* For libbacktrace: a module without symbols is no error to us. */
void module_file_ignore_error(void *data, const char *message, int number);
