/* The word by which racecheck tells whether two writes to one place have the same value. */
#pragma once

#include "checks/kernel/passes.h"

/* Gives a register with that of `size` bytes of the write, from its `at`th on. Those go to `address`. */
const char *stored_value(struct pass *pass, struct arena_text *code, const struct ptx_access *write, uint32_t at,
                         uint32_t size, const char *address);
