/* The copy has lost its .loc directives. Two line tables restore them: one leads from each address of the code to a
 * line of the copy, and the other to a line of the source. */
#include "ptx/cubin.h"

#include <stdlib.h>

#include "ptx/machine_floats.h"
#include "util/line_table.h"

#define COPY ".nv_debug_ptx_txt"

typedef Elf64_Rel relocation __attribute__((aligned(1)));

size_t cubin_size(struct bytes start) {
    struct elf_file file = elf_file_of(start);
    if (!file.header) return 0;
    size_t size = max_u64(file.header->e_shoff + file.section_count * sizeof *file.sections,
                          file.header->e_phoff + (size_t)file.header->e_phnum * file.header->e_phentsize);
    for (size_t i = 0; i < file.section_count; i++) {
        const elf_section *section = &file.sections[i];
        if (section->sh_type == SHT_PROGBITS || section->sh_type == SHT_STRTAB || section->sh_type == SHT_SYMTAB)
            size = max_u64(size, section->sh_offset + section->sh_size);
    }
    return size;
}

/* A linked cubin has one for each object, with a number after the name. */
static bool is_copy(const struct elf_file *file, size_t index) {
    return glob_matches(COPY "?(.*)", elf_file_section_name(file, index));
}

bool cubin_has_ptx(struct bytes cubin) {
    struct elf_file file = elf_file_of(cubin);
    for (size_t i = 0; i < file.section_count; i++) {
        if (is_copy(&file, i)) return true;
    }
    return false;
}

/* Until the cubin is loaded each function starts at 0, so a place is a function's symbol and an offset. */
struct place {
    uint64_t symbol, address;
    size_t order;
    const struct ptx_location *location;
};

struct lines {
    struct ptx_module *module;
    struct arena *arena;
    const struct elf_file *file;
    struct dwarf_sections sections;
    uint32_t *symbols; /* that each byte of the table's section is relocated by */
    struct place *places;
    size_t place_count;
};

static void open_tables(struct lines *lines, const char *name) {
    const struct elf_file *file = lines->file;
    size_t index = elf_file_section_index(file, name);
    lines->sections.lines = elf_file_section(file, index);
    lines->symbols = arena_alloc(lines->arena, lines->sections.lines.size + 1, sizeof *lines->symbols);
    for (size_t i = 0; i < file->section_count; i++) {
        const elf_section *section = &file->sections[i];
        if ((section->sh_type != SHT_REL && section->sh_type != SHT_RELA) || section->sh_info != index) continue;
        size_t size = section->sh_type == SHT_REL ? sizeof(Elf64_Rel) : sizeof(Elf64_Rela);
        struct bytes rows = elf_file_section(file, i);
        for (size_t at = 0; at + size <= rows.size; at += size) {
            const relocation *row = (const relocation *)(rows.start + at);
            if (row->r_offset < lines->sections.lines.size) lines->symbols[row->r_offset] = ELF64_R_SYM(row->r_info);
        }
    }
}

static struct place place_of(const struct lines *lines, const struct line_row *row) {
    uint64_t symbol = row->address_at ? lines->symbols[row->address_at - lines->sections.lines.start] : 0;
    return (struct place){symbol, row->address, lines->place_count, NULL};
}

static const char *lasting(struct lines *lines, const char *text) {
    struct ptx_module *module = lines->module;
    char *kept = arena_map_get(&module->texts, text, strlen(text));
    if (!kept) kept = arena_copy_text(&module->arena, text, strlen(text));
    arena_map_put(&module->arena, &module->texts, kept, kept);
    return kept;
}

static struct ptx_location file_of(struct lines *lines, const struct line_table *table, uint64_t number) {
    struct file_parts file = line_table_file_parts(table, number);
    if (!file.name) return (struct ptx_location){0};
    const char *path = file.folder ? arena_printf(lines->arena, "%s/%s", file.folder, file.name) : file.name;
    return (struct ptx_location){.file = lasting(lines, path), .file_size = file.size};
}

static void read_source_table(struct lines *lines, const struct line_table *table) {
    struct line_row row = LINE_FIRST_ROW;
    struct ptx_location file = {0};
    uint64_t file_number = UINT64_MAX;
    size_t first = lines->place_count;
    for (struct bytes program = table->program; line_table_next_row(table, &program, &row);) {
        if (row.file != file_number) file = file_of(lines, table, file_number = row.file);
        struct ptx_location location = file;
        location.line = (int)(row.line & INT32_MAX);
        if (row.caller && row.caller <= lines->place_count - first) {
            const char *function = bytes_text(lines->sections.texts, table->names_at + row.name_at);
            location.function = lasting(lines, function ? function : "?");
            location.caller = lines->places[first + row.caller - 1].location;
        }
        struct place place = place_of(lines, &row);
        if (!row.ends_sequence)
            place.location =
                location.file && location.line ? ptx_module_location(lines->module, location) : location.caller;
        *ARENA_PUSH(lines->arena, lines->places, lines->place_count) = place;
        if (!row.ends_sequence) continue;
        row = LINE_FIRST_ROW;
        first = lines->place_count;
    }
}

static int compare_places(const void *left, const void *right) {
    const struct place *a = left;
    const struct place *b = right;
    if (a->symbol != b->symbol) return a->symbol < b->symbol ? -1 : 1;
    if (a->address != b->address) return a->address < b->address ? -1 : 1;
    return (a->order > b->order) - (a->order < b->order);
}

static const struct ptx_location *location_at(const struct lines *lines, struct place place) {
    if (!lines->places) return NULL;
    size_t low = 0;
    for (size_t high = lines->place_count; low < high;) {
        size_t middle = (low + high) / 2;
        if (compare_places(&lines->places[middle], &place) < 0) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low && lines->places[low - 1].symbol == place.symbol ? lines->places[low - 1].location : NULL;
}

static struct bytes code_between(const struct lines *lines, struct place start, uint64_t end) {
    if (start.symbol >= lines->file->symbol_count) return (struct bytes){0};
    const elf_symbol *symbol = &lines->file->symbols[start.symbol];
    return bytes_part(elf_file_section(lines->file, symbol->st_shndx), symbol->st_value + start.address,
                      end - start.address);
}

static void read_copy_table(const struct lines *lines, const struct line_table *table, struct ptx_unit *unit) {
    struct line_row row = LINE_FIRST_ROW;
    struct line_row last = {0};
    for (struct bytes program = table->program; line_table_next_row(table, &program, &row);) {
        if (last.line)
            unit->machine_floats[last.line] |=
                machine_floats_in(code_between(lines, place_of(lines, &last), row.address));
        last = row.ends_sequence || row.line >= unit->location_count ? (struct line_row){0} : row;
        if (last.line && !unit->locations[row.line])
            unit->locations[row.line] = location_at(lines, place_of(lines, &row));
        if (row.ends_sequence) row = LINE_FIRST_ROW;
    }
}

/* An instruction that the assembler has merged with another has no row. But each .loc has left an empty line, so the
 * lines between two of those share their location. */
static void fill_paragraphs(struct ptx_unit *unit) {
    const struct ptx_location *known = NULL;
    size_t first = 1;
    size_t line = 1;
    for (const char *at = unit->text; *at; at = strchrnul(at, '\n'), at += *at == '\n', line++) {
        if (*at == '\n') first = line + 1;
        known = *at == '\n' ? NULL : unit->locations[line] ? unit->locations[line] : known;
        for (; known && first <= line; first++) unit->locations[first] = known;
    }
}

static void add_copy(struct lines *lines, size_t index) {
    struct ptx_unit *unit = ptx_module_add(lines->module, elf_file_section(lines->file, index),
                                           elf_file_section_named(lines->file, ".note.nv.tkinfo"));
    unit->location_count = 2;
    for (const char *at = unit->text; (at = strchr(at, '\n')); at++) unit->location_count++;
    unit->locations = arena_alloc(&lines->module->arena, unit->location_count, sizeof(void *));
    unit->machine_floats = arena_alloc(&lines->module->arena, unit->location_count, 1);
    struct line_table table;
    for (struct bytes rest = lines->sections.lines;
         rest.size > 0 && line_table_take(&rest, &lines->sections, &table);) {
        const char *name = line_table_file_parts(&table, 1).name;
        if (!name || strcmp(name, elf_file_section_name(lines->file, index)) == 0) read_copy_table(lines, &table, unit);
    }
    fill_paragraphs(unit);
}

static void read_copies(void *data) {
    struct lines *lines = data;
    struct line_table table;
    lines->sections.texts = elf_file_section_named(lines->file, ".debug_str");
    open_tables(lines, ".debug_line");
    for (struct bytes rest = lines->sections.lines; rest.size > 0 && line_table_take(&rest, &lines->sections, &table);)
        read_source_table(lines, &table);
    if (lines->places) qsort(lines->places, lines->place_count, sizeof *lines->places, compare_places);
    open_tables(lines, ".nv_debug_line_sass");
    for (size_t i = 0; i < lines->file->section_count; i++) {
        if (is_copy(lines->file, i)) add_copy(lines, i);
    }
}

void cubin_read(struct ptx_module *module, struct bytes cubin) {
    if (!cubin_has_ptx(cubin)) return;
    struct elf_file file = elf_file_of(cubin);
    struct arena arena = {0};
    const char *failure = ptx_module_try(module, &arena, read_copies, &(struct lines){module, &arena, .file = &file});
    arena_free(&arena);
    if (failure) arena_fail(&module->arena, failure);
}
