#include "util/line_table.h"

#include <limits.h>

#include "util/scratch.h"

enum { OP_EXTENDED, OP_COPY, OP_ADVANCE_PC, OP_ADVANCE_LINE, OP_SET_FILE, OP_CONST_ADD_PC = 8, OP_FIXED_ADVANCE_PC };
enum { OP_END_SEQUENCE = 1, OP_SET_ADDRESS, OP_INLINED_CALL = 0x90, OP_SET_FUNCTION_NAME };

struct file_entry {
    const char *name;
    uint64_t folder, size;
};

static struct file_entry take_file(struct bytes *from) {
    struct file_entry entry = {.name = take_text(from)};
    if (!entry.name) return entry;
    entry.folder = take_leb128(from, false);
    take_leb128(from, false); /* its time */
    entry.size = take_leb128(from, false);
    return entry;
}

/* From DWARF 5 on, a list of folders or files starts with a description of its entries. This takes the list up to the
 * entry with that index, or all of it if there is none. */
static struct file_entry take_described(const struct line_table *table, struct bytes *from, uint64_t index) {
    enum { CONTENT_PATH = 1, CONTENT_FOLDER, CONTENT_SIZE = 4 };
    const uint64_t field_count = take_number(from, 1);
    const struct bytes description = *from;
    for (uint64_t i = 0; i < 2 * field_count; i++) take_leb128(from, false);
    const uint64_t count = take_leb128(from, false);
    if (count > from->size) take(from, UINT64_MAX);
    for (uint64_t i = 0; i < count && from->start; i++) {
        struct file_entry entry = {0};
        struct bytes fields = description;
        for (uint64_t field = 0; field < field_count; field++) {
            uint64_t content = take_leb128(&fields, false);
            struct dwarf_value value = dwarf_take_value(from, take_leb128(&fields, false), &table->encoding);
            if (content == CONTENT_PATH) entry.name = dwarf_text(table->sections, value);
            if (content == CONTENT_FOLDER) entry.folder = value.number;
            if (content == CONTENT_SIZE) entry.size = value.number;
        }
        if (i == index) return entry;
    }
    return (struct file_entry){0};
}

bool line_table_take(struct bytes *from, const struct dwarf_sections *sections, struct line_table *table) {
    *table = (struct line_table){.sections = sections};
    struct bytes bytes = dwarf_take_unit(from, &table->encoding);
    const unsigned version = table->encoding.version;
    if (version >= 5) take(&bytes, 2); /* the sizes of an address and a segment */
    struct bytes header = take(&bytes, take_number(&bytes, table->encoding.offset_size));
    table->program = bytes;
    table->instruction_size = take_number(&header, 1);
    take(&header, version >= 4 ? 2 : 1);
    table->line_base = (int8_t)take_number(&header, 1);
    table->line_range = take_number(&header, 1);
    table->first_special = take_number(&header, 1);
    table->operand_counts = take(&header, table->first_special - 1);
    table->folders = header;
    if (version >= 5) take_described(table, &header, UINT64_MAX);
    while (version < 5 && take_text(&header)) continue;
    table->files = header;
    if (version >= 5) take_described(table, &header, UINT64_MAX);
    while (version < 5 && take_file(&header).name) continue;
    table->names_at = bytes_number(header, 0, table->encoding.offset_size);
    return version >= 2 && version <= 5 && table->line_range && header.start;
}

static void run_extended(struct bytes *program, struct line_row *row) {
    struct bytes operands = take(program, take_leb128(program, false));
    uint64_t op = take_number(&operands, 1);
    row->ends_sequence = op == OP_END_SEQUENCE;
    if (op == OP_SET_ADDRESS) row->address_at = operands.start;
    if (op == OP_SET_ADDRESS) row->address = take_number(&operands, min_u64(operands.size, sizeof row->address));
    if (op == OP_INLINED_CALL) row->caller = take_leb128(&operands, false);
    if (op == OP_INLINED_CALL || op == OP_SET_FUNCTION_NAME) row->name_at = take_leb128(&operands, false);
}

static void run_standard(const struct line_table *table, uint64_t op, struct bytes *program, struct line_row *row) {
    switch (op) {
    case OP_ADVANCE_PC:
        row->address += take_leb128(program, false) * table->instruction_size;
        break;
    case OP_ADVANCE_LINE:
        row->line += take_leb128(program, true);
        break;
    case OP_SET_FILE:
        row->file = take_leb128(program, false);
        break;
    case OP_CONST_ADD_PC:
        row->address += (UINT8_MAX - table->first_special) / table->line_range * table->instruction_size;
        break;
    case OP_FIXED_ADVANCE_PC:
        row->address += take_number(program, 2);
        break;
    default:
        for (uint64_t count = bytes_number(table->operand_counts, op - 1, 1); count > 0; count--)
            take_leb128(program, false);
    }
}

bool line_table_next_row(const struct line_table *table, struct bytes *program, struct line_row *row) {
    while (program->size > 0) {
        uint64_t op = take_number(program, 1);
        if (op >= table->first_special) {
            row->address += (op - table->first_special) / table->line_range * table->instruction_size;
            row->line += table->line_base + (op - table->first_special) % table->line_range;
        } else if (op == OP_EXTENDED) {
            run_extended(program, row);
        } else {
            run_standard(table, op, program, row);
        }
        if (op >= table->first_special || op == OP_COPY || row->ends_sequence) return true;
    }
    return false;
}

static struct line_row row_numbered(const struct line_table *table, struct bytes sequence, uint64_t number) {
    struct line_row row = LINE_FIRST_ROW;
    while (number-- > 0) line_table_next_row(table, &sequence, &row);
    return row;
}

/* Returns the number of the row that covers the address, or 0, and where its sequence starts. */
static uint64_t find_row(const struct line_table *table, uint64_t address, struct bytes *sequence) {
    struct bytes program = *sequence = table->program;
    struct line_row row = LINE_FIRST_ROW;
    bool is_discarded = false;
    for (uint64_t number = 0, start = 0; line_table_next_row(table, &program, &row); start = row.address) {
        if (number == 0) is_discarded = table->has_discarded_code && row.address == 0;
        if (number > 0 && !is_discarded && start <= address && address < row.address) return number;
        number++;
        if (!row.ends_sequence) continue;
        *sequence = program;
        row = LINE_FIRST_ROW;
        number = 0;
    }
    return 0;
}

struct file_parts line_table_file_parts(const struct line_table *table, uint64_t number) {
    struct bytes files = table->files;
    struct bytes folders = table->folders;
    struct file_entry entry = {0};
    const char *folder = NULL;
    if (table->encoding.version >= 5) {
        entry = take_described(table, &files, number);
        folder = take_described(table, &folders, entry.folder).name;
    } else {
        while (number-- > 0 && (entry = take_file(&files)).name) continue;
        while (entry.folder-- > 0 && (folder = take_text(&folders))) continue;
    }
    return (struct file_parts){entry.name && entry.name[0] != '/' ? folder : NULL, entry.name, entry.size};
}

struct source_file line_table_file(const struct line_table *table, uint64_t number) {
    struct file_parts file = line_table_file_parts(table, number);
    return (struct source_file){file.folder ? scratch_printf("%s/%s", file.folder, file.name) : file.name, file.size};
}

size_t line_table_lines(const struct line_table *table, uint64_t address, struct line *lines, size_t most) {
    struct bytes sequence;
    size_t count = 0;
    for (uint64_t number = find_row(table, address, &sequence); number && count < most;) {
        struct line_row row = row_numbered(table, sequence, number);
        struct source_file file = line_table_file(table, row.file);
        if (!file.path || row.line == 0 || row.line > INT_MAX) break;
        const char *inlined = row.caller ? bytes_text(table->sections->texts, table->names_at + row.name_at) : NULL;
        lines[count++] = (struct line){file, (int)row.line, row.caller && !inlined ? "?" : inlined};
        number = row.caller < number ? row.caller : 0;
    }
    return count;
}
