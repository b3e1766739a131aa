/* The way in for a runtime that is linked into the program or a library, as nvcc does by default: its functions are
 * redirected before any of the module's code runs. */
#pragma once

#include "process/module.h"

/* Call it under the loader's lock, before the library's constructors. */
void static_runtime_hook_library(const struct module *library);

bool static_runtime_is_hooked(const struct module *module);
