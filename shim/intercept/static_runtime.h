/* The way in for a runtime that is linked into the program or a library, as nvcc does by default: its functions are
 * redirected before any of the module's code runs. */
#pragma once

#include "core/module.h"

bool static_runtime_is_hooked(const struct module *module);
