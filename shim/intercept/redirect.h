/* Makes functions of a module jump to their hooks. Only before any of its code runs. */
#pragma once

#include "process/call.h"
#include "process/module.h"

struct redirect {
    const struct api_function *function;
    uint8_t *entry;
    size_t moved; /* from prologue_movable */
};

/* The memory that holds the hooks and the moved instructions. */
struct trampolines {
    void *start;
    size_t size;
};

/* Takes at least one. Gives a null start, with no code changed, if the system refused. */
struct trampolines redirect_all(const struct module *module, const struct redirect *redirects, size_t count,
                                struct runtime_queries runtime);

/* Once the module is unloaded. */
void redirect_release(struct trampolines trampolines);
