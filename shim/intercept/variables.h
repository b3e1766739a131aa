/* Some libraries keep the driver's functions in global variables of the same names: `cuInit = dlsym(...)`. The loader
 * binds such a variable to our export, since we come first, and the store would then hit our code. */
#pragma once

#include <stdint.h>

/* Gives the module that holds `caller` its own variables back. */
void variables_restore(uintptr_t caller);
