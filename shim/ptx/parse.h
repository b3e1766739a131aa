/* Parses the text of a function. */
#pragma once

#include "ptx/ir.h"

/* The function must be defined. Call it inside ptx_module_try: the module keeps the locations. */
struct ptx_function *ptx_parse(struct arena *arena, struct ptx_module *module, const struct ptx_symbol *symbol);
