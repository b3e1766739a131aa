/* The parsed PTX of the modules whose kernels were launched. One thread at a time calls these, and never under the
 * lock. */
#pragma once

#include "state/modules.h"

/* Finds the kernel's PTX. Returns null, or why there is none. */
const char *sources_find(const struct module_code *code, struct image_choice choice, const char *symbol,
                         struct ptx_module **module, const struct ptx_symbol **kernel);

void sources_forget(const struct module_code *code);
