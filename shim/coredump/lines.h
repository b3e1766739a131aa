/* The lines of a cubin. */
#pragma once

#include "util/elf_file.h"
#include "util/line_table.h"

/* Writes the line of an address, then those of the calls that it is inlined into, and returns how many it wrote. */
size_t lines_at(const struct elf_file *cubin, uint64_t address, struct line *lines, size_t most);
