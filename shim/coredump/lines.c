#include "coredump/lines.h"

size_t lines_at(const struct elf_file *cubin, uint64_t address, struct line *lines, size_t most) {
    const struct dwarf_sections sections = {.lines = elf_file_section_named(cubin, ".debug_line"),
                                            .texts = elf_file_section_named(cubin, ".debug_str"),
                                            .line_texts = elf_file_section_named(cubin, ".debug_line_str")};
    size_t count = 0;
    for (struct bytes rest = sections.lines; rest.size > 0 && !count;) {
        struct line_table table;
        if (line_table_take(&rest, &sections, &table)) count = line_table_lines(&table, address, lines, most);
    }
    return count;
}
