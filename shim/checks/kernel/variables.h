/* The variables of modules whose addresses are known: those that the program asked for, and those that a rewritten
 * kernel uses. Never call these under the lock. */
#pragma once

#include "checks/op.h"
#include "state/modules.h"

enum { VARIABLE_NAME_MAX = 200 };

struct variable {
    uintptr_t start;
    size_t size;
    bool follows_another; /* then a pointer to its start can be one to the end of that */
    char symbol[VARIABLE_NAME_MAX];
};

/* It is of the current context. `code` is null if that is not known. */
void variables_add(const struct module_code *code, uintptr_t start, size_t size, const char *symbol);

/* The handler of the calls that give a variable's address. */
int variables_on_get(struct op *op);

void variables_forget_module(const struct module_code *code);
void variables_end_with(const struct context *context);

bool variables_find(uintptr_t address, struct variable *found);

/* It must not use these functions. */
void variables_visit(void (*visit)(const struct variable *variable, void *data), void *data);

/* Grows with each change. */
uint64_t variables_version(void);

/* Whether the program has ever had one that the host can write. */
bool variables_include_managed(void);
