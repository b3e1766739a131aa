#include "stack/debug_info.h"

#include <limits.h>
#include <stdlib.h>

#include "stack/split_unit.h"
#include "util/line_table.h"
#include "util/scratch.h"

struct debug_info {
    const char *path;
    struct debug_file file;
    struct range {
        uint64_t low, high, unit_at;
    } * ranges;
    size_t range_count, room;
    uint64_t unit_at; /* while the ranges are read */
};

static bool add_range(uint64_t low, uint64_t high, void *data) {
    struct debug_info *info = data;
    if (info->range_count == info->room) {
        struct range *more = realloc(info->ranges, (2 * info->room + 1) * sizeof *more);
        if (!more) return true;
        info->ranges = more;
        info->room = 2 * info->room + 1;
    }
    info->ranges[info->range_count++] = (struct range){low, high, info->unit_at};
    return false;
}

struct debug_info *debug_info_open(const char *source, const char *path) {
    struct debug_info *info = calloc(1, sizeof *info);
    if (!info) return NULL;
    *info = (struct debug_info){.path = path, .file = debug_file_of_module(source, path)};
    const struct dwarf_sections *sections = &info->file.sections;
    for (struct bytes rest = sections->info; rest.size;) {
        struct unit unit;
        info->unit_at = sections->info.size - rest.size;
        if (unit_take(&rest, sections, &unit)) unit_each_range(&unit, &unit.top, add_range, info);
    }
    if (sections->info.size && !info->range_count)
        info->file.problem = scratch_printf("the debug information in %s is damaged, or newer than DWARF 5", path);
    if (info->file.problem) info->file.problem = strdup(info->file.problem);
    return info;
}

static bool holds(uint64_t low, uint64_t high, void *address) {
    return low <= *(uint64_t *)address && *(uint64_t *)address < high;
}

struct source {
    struct line_table table;
    const char *folder; /* where the compiler ran, or null */
};

static const char *path_of(const struct source *source, struct source_file file) {
    if (!file.path) return NULL;
    bool is_inside = file.path[0] != '/' && source->folder && source->folder[0] == '/';
    return scratch_printf("%s%s%s", is_inside ? source->folder : "", is_inside ? "/" : "", file.path);
}

/* Entries come from the outermost function to the innermost, and each inlined one tells where its caller stands. */
static void add_functions(struct unit *unit, const struct source *source, uint64_t address,
                          struct debug_places *found) {
    const struct debug_place innermost = found->places[0];
    struct debug_place *const end = found->places + DEBUG_PLACES_MAX;
    struct debug_place *first = end;
    struct entry entry;
    unit_index_abbreviations(unit);
    struct bytes rest = unit->children;
    for (long depth = 0, function_depth = -1; first > found->places && unit_take_entry(unit, &rest, &entry);) {
        bool is_inlined = entry.tag == TAG_INLINED_CALL && first < end;
        if ((entry.tag == TAG_FUNCTION || is_inlined) && unit_each_range(unit, &entry, holds, &address)) {
            if (is_inlined) {
                first->file = path_of(source, line_table_file(&source->table, entry.fields[FIELD_CALL_FILE].number));
                first->line = (int)min_u64(entry.fields[FIELD_CALL_LINE].number, INT_MAX);
            } else {
                first = end;
                function_depth = depth;
            }
            const char *name = unit_function_name(unit, &entry);
            *--first = (struct debug_place){name ? scratch_printf("%s", name) : NULL, innermost.file, innermost.line};
        }
        depth += entry.tag ? entry.has_children : -1;
        if (depth <= function_depth) break;
    }
    if (first == end) return;
    found->count = (size_t)(end - first);
    memmove(found->places, first, found->count * sizeof *first);
}

/* Without its split unit, a header's line could be that of an inlined call, and would hide the function's own. */
static void find_in_unit(struct unit *unit, const char *module_path, uint64_t address, struct debug_places *found) {
    const struct dwarf_value *fields = unit->top.fields;
    struct source source = {.folder = unit_text(unit, fields[FIELD_FOLDER])};
    struct bytes tables = bytes_from(unit->sections.lines, fields[FIELD_LINES].number);
    struct line line;
    if (fields[FIELD_LINES].class == DWARF_NONE) return;
    if (!line_table_take(&tables, &unit->sections, &source.table)) {
        found->problem = scratch_printf("the line table of %s is damaged", module_path);
        return;
    }
    source.table.has_discarded_code = true;
    if (!line_table_lines(&source.table, address, &line, 1)) return;
    found->places[found->count++] = (struct debug_place){NULL, path_of(&source, line.file), line.number};
    if (fields[FIELD_SPLIT_FILE].class == DWARF_NONE) return add_functions(unit, &source, address, found);

    struct unit split;
    struct debug_file file = split_unit_find(unit, module_path, &split);
    if (!file.problem) add_functions(&split, &source, address, found);
    if (file.problem && glob_matches("*/include/*", found->places[0].file)) found->count = 0;
    found->problem = file.problem;
    debug_file_close(&file);
}

void debug_info_find(const struct debug_info *info, uint64_t offset, struct debug_places *found) {
    found->count = 0;
    found->problem = info->file.problem;
    for (size_t i = 0; i < info->range_count && !found->count; i++) {
        const struct range *range = &info->ranges[i];
        if (!holds(range->low, range->high, &offset)) continue;
        struct bytes rest = bytes_from(info->file.sections.info, range->unit_at);
        struct unit unit;
        if (unit_take(&rest, &info->file.sections, &unit)) find_in_unit(&unit, info->path, offset, found);
    }
}
