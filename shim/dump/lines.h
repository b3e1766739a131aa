/* The line table of a cubin: DWARF 2 to 4, with NVIDIA's extension for inlined calls. */
#pragma once

#include "core/elf_file.h"

struct source_file {
    const char *path;
    uint64_t size; /* when it was compiled, or 0 */
};

/* The texts point into the cubin, or into scratch memory. */
struct line {
    struct source_file file;
    int number;
    const char *inlined; /* the symbol of the inlined function that holds it, or null */
};

/* Writes the line of an address, then those of the calls that it is inlined into, and returns how many it wrote. */
size_t lines_at(const struct elf_file *cubin, uint64_t address, struct line *lines, size_t most);
