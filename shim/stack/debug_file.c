#include "stack/debug_file.h"

#include <stdlib.h>
#include <zlib.h>
#include <zstd.h>

#include "util/elf_file.h"
#include "util/scratch.h"

#define SYSTEM_FOLDER "/usr/lib/debug"

enum { COMPRESSED_BY_ZSTD = 2, NOTE_HEADER_SIZE = 16 };

static const char *decompress(struct bytes *section, void **buffer) {
    Elf64_Chdr header;
    struct bytes packed = bytes_from(*section, sizeof header);
    if (!packed.start) return "is damaged";
    memcpy(&header, section->start, sizeof header);
    if (header.ch_type != ELFCOMPRESS_ZLIB && header.ch_type != COMPRESSED_BY_ZSTD)
        return "is compressed by neither zlib nor zstd";
    if (!(*buffer = malloc(header.ch_size))) return "does not fit into memory";
    *section = (struct bytes){*buffer, header.ch_size};
    uLongf size = header.ch_size;
    if (header.ch_type == COMPRESSED_BY_ZSTD) size = ZSTD_decompress(*buffer, size, packed.start, packed.size);
    if (header.ch_type == ELFCOMPRESS_ZLIB && uncompress(*buffer, &size, packed.start, packed.size) != Z_OK) size++;
    return size == header.ch_size ? NULL : "is damaged";
}

/* It takes over the mapping. */
static struct debug_file read_sections(struct bytes mapped, const char *path, const char *suffix) {
    struct debug_file file = {.mapped = mapped};
    struct dwarf_sections *all = &file.sections;
    const struct {
        struct bytes *contents;
        const char *name;
    } wanted[DEBUG_SECTION_COUNT] = {
        {&all->info, "info"},          {&all->abbreviations, "abbrev"}, {&all->lines, "line"},
        {&all->texts, "str"},          {&all->line_texts, "line_str"},  {&all->text_offsets, "str_offsets"},
        {&all->addresses, "addr"},     {&all->ranges, "ranges"},        {&all->range_lists, "rnglists"},
        {&all->unit_index, "cu_index"}};
    const struct elf_file elf = elf_file_of(mapped);
    for (size_t i = 0; i < COUNT_OF(wanted); i++) {
        const char *name =
            scratch_printf(".debug_%s%s", wanted[i].name, wanted[i].contents == &all->unit_index ? "" : suffix);
        size_t index = elf_file_section_index(&elf, name);
        if (index == elf.section_count || elf.sections[index].sh_type == SHT_NOBITS) continue;
        *wanted[i].contents = elf_file_section(&elf, index);
        const char *flaw =
            elf.sections[index].sh_flags & SHF_COMPRESSED ? decompress(wanted[i].contents, &file.buffers[i]) : NULL;
        if (!flaw) continue;
        debug_file_close(&file);
        return (struct debug_file){.problem = scratch_printf("the debug information in %s %s", path, flaw)};
    }
    return file;
}

static struct bytes mapped_file(const char *path) {
    struct bytes mapped;
    bytes_map(&mapped, path);
    return mapped;
}

static const char *path_by_build_id(const struct elf_file *module) {
    struct bytes id = bytes_from(elf_file_section_named(module, ".note.gnu.build-id"), NOTE_HEADER_SIZE);
    const char *path = SYSTEM_FOLDER "/.build-id/";
    for (size_t i = 0; i < min_u64(id.size, 64); i++)
        path = scratch_printf("%s%02x%s", path, id.start[i], i ? "" : "/");
    return scratch_printf("%s.debug", path);
}

/* The link holds a name, and in its last four bytes the checksum of that file. */
static struct debug_file follow_link(struct bytes link, const char *path) {
    const char *name = bytes_text(link, 0);
    if (!name) return (struct debug_file){0};
    const char *folder = scratch_printf("%.*s", (int)(file_name_of(path) - path), path);
    const char *const places[] = {scratch_printf("%s%s", folder, name), scratch_printf("%s.debug/%s", folder, name),
                                  scratch_printf(SYSTEM_FOLDER "%s%s", folder, name)};
    const char *problem = scratch_printf("the debug file %s is missing", places[0]);
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        struct bytes mapped = strcmp(places[i], path) != 0 ? mapped_file(places[i]) : (struct bytes){0};
        if (!mapped.start) continue;
        if (crc32_z(0, mapped.start, mapped.size) == bytes_number(link, link.size - sizeof(uint32_t), sizeof(uint32_t)))
            return read_sections(mapped, places[i], "");
        problem = scratch_printf("the debug file %s is from another build", places[i]);
        bytes_unmap(mapped);
    }
    return (struct debug_file){.problem = problem};
}

struct debug_file debug_file_of_module(const char *source, const char *path) {
    struct debug_file own = read_sections(mapped_file(source), path, "");
    if (own.problem || own.sections.info.size) return own;
    const struct elf_file module = elf_file_of(own.mapped);
    const char *by_id = path_by_build_id(&module);
    struct debug_file separate = read_sections(mapped_file(by_id), by_id, "");
    if (!separate.problem && !separate.mapped.start)
        separate = follow_link(elf_file_section_named(&module, ".gnu_debuglink"), path);
    debug_file_close(&own);
    return separate;
}

struct debug_file debug_file_of_split_units(const char *path) {
    return read_sections(mapped_file(path), path, ".dwo");
}

void debug_file_close(struct debug_file *file) {
    for (size_t i = 0; i < COUNT_OF(file->buffers); i++) free(file->buffers[i]);
    bytes_unmap(file->mapped);
    *file = (struct debug_file){0};
}
