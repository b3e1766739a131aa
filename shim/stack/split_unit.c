#include "stack/split_unit.h"

#include "util/scratch.h"

enum { COLUMN_INFO = 1, COLUMN_ABBREVIATIONS = 3, COLUMN_TEXT_OFFSETS = 6, COLUMN_RANGE_LISTS = 8, CELL = 4 };

/* A package's index has a row of offsets and one of sizes for each unit, with a column for each section. */
static struct dwarf_sections share_of(struct dwarf_sections sections, uint64_t id) {
    struct bytes index = bytes_from(sections.unit_index, CELL);
    const uint64_t columns = take_number(&index, CELL);
    const uint64_t units = take_number(&index, CELL);
    const uint64_t slots = take_number(&index, CELL);
    const struct bytes ids = take(&index, slots * sizeof id);
    const struct bytes rows = take(&index, slots * CELL);
    uint64_t row = 0;
    for (size_t slot = 0; slot < rows.size / CELL && !row; slot++) {
        if (bytes_number(ids, slot * sizeof id, sizeof id) == id) row = bytes_number(rows, slot * CELL, CELL);
    }
    for (size_t column = 0; row && column < min_u64(columns, index.size / CELL); column++) {
        uint64_t kind = bytes_number(index, column * CELL, CELL);
        struct bytes *section = kind == COLUMN_INFO            ? &sections.info
                                : kind == COLUMN_ABBREVIATIONS ? &sections.abbreviations
                                : kind == COLUMN_TEXT_OFFSETS  ? &sections.text_offsets
                                : kind == COLUMN_RANGE_LISTS   ? &sections.range_lists
                                                               : NULL;
        if (!section) continue;
        *section = bytes_part(*section, bytes_number(index, (row * columns + column) * CELL, CELL),
                              bytes_number(index, ((units + row) * columns + column) * CELL, CELL));
    }
    return row ? sections : (struct dwarf_sections){0};
}

static bool find_in(const struct debug_file *file, uint64_t id, struct unit *split) {
    const struct dwarf_sections sections =
        file->sections.unit_index.size ? share_of(file->sections, id) : file->sections;
    for (struct bytes rest = sections.info; rest.size;) {
        if (unit_take(&rest, &sections, split) && split->id == id) return true;
    }
    return false;
}

struct debug_file split_unit_find(const struct unit *skeleton, const char *module_path, struct unit *split) {
    const char *name = unit_text(skeleton, skeleton->top.fields[FIELD_SPLIT_FILE]) ?: "";
    const char *folder = unit_text(skeleton, skeleton->top.fields[FIELD_FOLDER]);
    const int beside = (int)(file_name_of(module_path) - module_path);
    const char *const places[] = {*name == '/' || !folder ? name : scratch_printf("%s/%s", folder, name),
                                  scratch_printf("%.*s%s", beside, module_path, file_name_of(name)),
                                  scratch_printf("%s.dwp", module_path)};
    const char *problem = NULL;
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        struct debug_file file = debug_file_of_split_units(places[i]);
        if (find_in(&file, skeleton->id, split)) {
            unit_join(split, skeleton);
            return file;
        }
        if (!problem && file.mapped.start)
            problem = scratch_printf("the debug file %s is from another build", places[i]);
        if (!problem) problem = file.problem;
        debug_file_close(&file);
    }
    return (struct debug_file){.problem = problem ?: scratch_printf("the debug file %s is missing", places[0])};
}
