/* The line table of one unit: DWARF 2 to 5, with NVIDIA's extension for inlined calls. */
#pragma once

#include "util/dwarf.h"

struct source_file {
    const char *path;
    uint64_t size; /* when it was compiled, or 0 */
};

/* The texts point into the sections, or into scratch memory. */
struct line {
    struct source_file file;
    int number;
    const char *inlined; /* the symbol of the inlined function that holds it, or null */
};

struct line_table {
    const struct dwarf_sections *sections;
    struct dwarf_encoding encoding;
    uint64_t instruction_size, line_range, first_special;
    int8_t line_base;
    struct bytes operand_counts, folders, files, program;
    uint64_t names_at;       /* in .debug_str */
    bool has_discarded_code; /* which a linker leaves at address 0; for the caller to set */
};

/* Takes a table from the front of `from`, which lies in sections->lines. False if it cannot be read. */
bool line_table_take(struct bytes *from, const struct dwarf_sections *sections, struct line_table *table);

/* Writes the line of an address, then those of the calls that the table has it inlined into, and returns how many it
 * wrote. */
size_t line_table_lines(const struct line_table *table, uint64_t address, struct line *lines, size_t most);

/* Its path is null if the table has no such file. */
struct source_file line_table_file(const struct line_table *table, uint64_t number);
