/* The code in a dump: its cubins, and their functions. */
#pragma once

#include "util/elf_file.h"

struct function {
    struct elf_file cubin;
    const char *symbol; /* null if no function holds the address; these two point into the dump */
    const char *kernel; /* the symbol of the kernel that it is, or that it is a part of; else null */
    uint64_t start;
};

/* The innermost function that holds the address. */
struct function code_at(const struct elf_file *dump, uint64_t address);

/* The symbols of a cubin's kernels, in scratch memory. */
const char **code_kernels(const struct elf_file *cubin, size_t *count);
