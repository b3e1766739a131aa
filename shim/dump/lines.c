#include "dump/lines.h"

#include <limits.h>

#include "core/scratch.h"

enum { OP_EXTENDED, OP_COPY, OP_ADVANCE_PC, OP_ADVANCE_LINE, OP_SET_FILE, OP_CONST_ADD_PC = 8, OP_FIXED_ADVANCE_PC };
enum { OP_END_SEQUENCE = 1, OP_SET_ADDRESS, OP_INLINED_CALL = 0x90, OP_SET_FUNCTION_NAME };

/* Each takes from the front. Past the end they give 0 or null, and so does all that follows. */

static struct bytes take(struct bytes *from, uint64_t size) {
    struct bytes taken = bytes_part(*from, 0, size);
    *from = bytes_from(*from, size);
    return taken;
}

static uint64_t take_number(struct bytes *from, size_t width) { return bytes_number(take(from, width), 0, width); }

static uint64_t take_leb128(struct bytes *from, bool is_signed) {
    uint64_t number = 0;
    uint64_t weight = 1;
    uint64_t byte;
    do {
        byte = take_number(from, 1);
        number += (byte & 0x7f) * weight;
        weight <<= 7;
    } while (byte & 0x80);
    return is_signed && byte & 0x40 ? number - weight : number;
}

/* An empty text ends a list, and gives null too. */
static const char *take_text(struct bytes *from) {
    const char *text = bytes_text(*from, 0);
    take(from, text ? strlen(text) + 1 : UINT64_MAX);
    return text && *text ? text : NULL;
}

struct unit {
    uint64_t instruction_size, line_range, first_special;
    int8_t line_base;
    struct bytes operand_counts, folders, files, program;
    uint64_t names_at; /* in .debug_str */
};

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

static bool read_unit(struct bytes bytes, struct unit *unit) {
    uint64_t version = take_number(&bytes, 2);
    struct bytes header = take(&bytes, take_number(&bytes, 4));
    unit->program = bytes;
    unit->instruction_size = take_number(&header, 1);
    take(&header, version == 4 ? 2 : 1);
    unit->line_base = (int8_t)take_number(&header, 1);
    unit->line_range = take_number(&header, 1);
    unit->first_special = take_number(&header, 1);
    unit->operand_counts = take(&header, unit->first_special - 1);
    unit->folders = header;
    while (take_text(&header)) continue;
    unit->files = header;
    while (take_file(&header).name) continue;
    unit->names_at = bytes_number(header, 0, 4);
    return version >= 2 && version <= 4 && unit->line_range && header.start;
}

struct row {
    uint64_t address, file, line;
    uint64_t caller; /* the number of a row of its sequence, from 1 on; 0 if it is not inlined */
    uint64_t name_at;
    bool ends_sequence;
};

static const struct row FIRST_ROW = {.file = 1, .line = 1};

static void run_extended(struct bytes *program, struct row *row) {
    struct bytes operands = take(program, take_leb128(program, false));
    uint64_t op = take_number(&operands, 1);
    row->ends_sequence = op == OP_END_SEQUENCE;
    if (op == OP_SET_ADDRESS) row->address = take_number(&operands, smaller(operands.size, sizeof row->address));
    if (op == OP_INLINED_CALL) row->caller = take_leb128(&operands, false);
    if (op == OP_INLINED_CALL || op == OP_SET_FUNCTION_NAME) row->name_at = take_leb128(&operands, false);
}

static void run_standard(const struct unit *unit, uint64_t op, struct bytes *program, struct row *row) {
    switch (op) {
    case OP_ADVANCE_PC:
        row->address += take_leb128(program, false) * unit->instruction_size;
        break;
    case OP_ADVANCE_LINE:
        row->line += take_leb128(program, true);
        break;
    case OP_SET_FILE:
        row->file = take_leb128(program, false);
        break;
    case OP_CONST_ADD_PC:
        row->address += (UINT8_MAX - unit->first_special) / unit->line_range * unit->instruction_size;
        break;
    case OP_FIXED_ADVANCE_PC:
        row->address += take_number(program, 2);
        break;
    default:
        for (uint64_t count = bytes_number(unit->operand_counts, op - 1, 1); count > 0; count--)
            take_leb128(program, false);
    }
}

/* False at the end of the program. */
static bool next_row(const struct unit *unit, struct bytes *program, struct row *row) {
    while (program->size > 0) {
        uint64_t op = take_number(program, 1);
        if (op >= unit->first_special) {
            row->address += (op - unit->first_special) / unit->line_range * unit->instruction_size;
            row->line += unit->line_base + (op - unit->first_special) % unit->line_range;
        } else if (op == OP_EXTENDED) {
            run_extended(program, row);
        } else {
            run_standard(unit, op, program, row);
        }
        if (op >= unit->first_special || op == OP_COPY || row->ends_sequence) return true;
    }
    return false;
}

static struct row row_numbered(const struct unit *unit, struct bytes sequence, uint64_t number) {
    struct row row = FIRST_ROW;
    while (number-- > 0) next_row(unit, &sequence, &row);
    return row;
}

/* Returns the number of the row that covers the address, or 0, and where its sequence starts. */
static uint64_t find_row(const struct unit *unit, uint64_t address, struct bytes *sequence) {
    struct bytes program = *sequence = unit->program;
    struct row row = FIRST_ROW;
    for (uint64_t number = 0, start = 0; next_row(unit, &program, &row); start = row.address) {
        if (number > 0 && start <= address && address < row.address) return number;
        number++;
        if (!row.ends_sequence) continue;
        *sequence = program;
        row = FIRST_ROW;
        number = 0;
    }
    return 0;
}

static struct source_file file_numbered(const struct unit *unit, uint64_t number) {
    struct bytes files = unit->files;
    struct bytes folders = unit->folders;
    struct file_entry entry = {0};
    const char *folder = NULL;
    while (number-- > 0 && (entry = take_file(&files)).name) continue;
    while (entry.folder-- > 0 && (folder = take_text(&folders))) continue;
    bool is_in_folder = entry.name && entry.name[0] != '/' && folder;
    return (struct source_file){is_in_folder ? scratch_printf("%s/%s", folder, entry.name) : entry.name, entry.size};
}

static size_t lines_in_unit(const struct unit *unit, struct bytes names, uint64_t address, struct line *lines,
                            size_t most) {
    struct bytes sequence;
    size_t count = 0;
    for (uint64_t number = find_row(unit, address, &sequence); number && count < most;) {
        struct row row = row_numbered(unit, sequence, number);
        struct source_file file = file_numbered(unit, row.file);
        if (!file.path || row.line == 0 || row.line > INT_MAX) break;
        const char *inlined = row.caller ? bytes_text(names, unit->names_at + row.name_at) : NULL;
        lines[count++] = (struct line){file, (int)row.line, row.caller && !inlined ? "?" : inlined};
        number = row.caller < number ? row.caller : 0;
    }
    return count;
}

size_t lines_at(const struct elf_file *cubin, uint64_t address, struct line *lines, size_t most) {
    struct bytes table = elf_file_section_named(cubin, ".debug_line");
    struct bytes names = elf_file_section_named(cubin, ".debug_str");
    size_t count = 0;
    while (table.size > 0 && !count) {
        struct unit unit;
        if (read_unit(take(&table, take_number(&table, 4)), &unit))
            count = lines_in_unit(&unit, names, address, lines, most);
    }
    return count;
}
