/* Binds each export, when it is first called, to the function that it hides. Calls come here only through the imports
 * that could not be bound when their module arrived (linking.h). */
#pragma once

#include "process/call.h"

/* The hook for a call of export `thunk` from `caller`. If there is none, `real` is set to the function to jump to,
 * or to null where nothing that is loaded has it. */
const struct hook *exports_bind(uint32_t thunk, uintptr_t caller, void **real);

/* For a function of the global scope, which then stays loaded. */
void exports_bind_for_all(const struct hook *hook);

/* The function that the export at this address stands for, or null. */
const struct api_function *exports_function_at(uintptr_t address);

/* Call it after a dlclose, and before a new library's code runs: another thread's dlclose may not have got that far. */
void exports_forget_unloaded(void);

extern const struct hook *_Atomic exports_global_bindings[API_COUNT];

/* The hook of an export that is the same for every caller, once it is bound. Else null. */
static inline const struct hook *exports_bound(uint32_t thunk) { return exports_global_bindings[thunk]; }
