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

/* The same without scratch memory. The folder is null where the name needs none. */
struct file_parts {
    const char *folder, *name;
    uint64_t size;
};

struct file_parts line_table_file_parts(const struct line_table *table, uint64_t number);

struct line_row {
    uint64_t address, file, line;
    const uint8_t *address_at; /* where the program last set it, which is what a relocation names */
    uint64_t caller;           /* the number of a row of its sequence, from 1 on; 0 if it is not inlined */
    uint64_t name_at;
    bool ends_sequence;
};

/* Each sequence starts from this. */
#define LINE_FIRST_ROW ((struct line_row){.file = 1, .line = 1})

/* Runs the table's program up to its next row. False at its end. */
bool line_table_next_row(const struct line_table *table, struct bytes *program, struct line_row *row);
