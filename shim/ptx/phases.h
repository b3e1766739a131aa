/* A phase is all that a kernel's threads can run between two barriers of the whole block. */
#pragma once

#include "ptx/ir.h"

struct phase {
    struct ptx_instruction **instructions; /* with the barriers that end it */
    size_t count;
};

/* Shows it the phase from the kernel's start, and that after each barrier. False if there are too many. */
bool phases_visit(struct ptx_function *kernel, void (*visit)(const struct phase *phase, void *data), void *data);

/* Whether the next instruction in the text can follow this one in its phase. */
bool phases_go_on_after(const struct ptx_instruction *instruction);
