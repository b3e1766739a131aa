/* The copy of its PTX that a cubin with line information has. */
#pragma once

#include "ptx/module.h"
#include "util/elf_file.h"

/* The bytes that the cubin at the start of this range takes. */
size_t cubin_size(struct bytes start);

bool cubin_has_ptx(struct bytes cubin);

/* Adds a unit for each copy, with the lines of its instructions. Call it inside arena_try of the module's arena. */
void cubin_read(struct ptx_module *module, struct bytes cubin);
