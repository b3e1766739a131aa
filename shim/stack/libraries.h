/* Which library made a call. */
#pragma once

#include "process/module.h"
#include "stack/capture.h"
#include "stack/known_libraries.h"

/* The innermost module on the stack that is not the runtime. False if there is none. */
bool libraries_caller(const struct raw_stack *stack, struct module *module);

/* The traits of that module, for a stack that is kept, or null. The first answer stands once the module
 * is unloaded. */
unsigned libraries_of(const struct raw_stack *stack);

/* Whether a module with LIBRARY_WRITES_UNSEEN has been among those that the first was given. */
void libraries_note_arrival(const struct module *module);
bool libraries_write_unseen(void);

/* A module with a runtime inside it that we could not hook. */
void libraries_note_hidden_runtime(const struct module *module);

/* Where a module has the __cudaRegister* functions of a stripped runtime, and their like. An empty range ends that. */
void libraries_note_housekeeping(uintptr_t module_start, uintptr_t start, uintptr_t end);

/* Whether one of this module's is on the stack. */
bool libraries_in_housekeeping(const struct raw_stack *stack, const struct module *module);
