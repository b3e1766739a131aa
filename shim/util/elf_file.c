#include "util/elf_file.h"

static const void *table(struct bytes bytes, uint64_t offset, uint64_t count, size_t item_size) {
    return count <= bytes.size / item_size ? bytes_part(bytes, offset, count * item_size).start : NULL;
}

/* The first section holds the numbers that are too large for the header. */
static void find_sections(struct elf_file *file) {
    const elf_header *header = file->header;
    const elf_section *first = header->e_shoff ? table(file->bytes, header->e_shoff, 1, sizeof *first) : NULL;
    if (!first || header->e_shentsize != sizeof *first) return;
    uint64_t count = header->e_shnum ? header->e_shnum : first->sh_size;
    file->sections = table(file->bytes, header->e_shoff, count, sizeof *first);
    file->section_count = file->sections ? count : 0;
}

static void find_symbols(struct elf_file *file) {
    for (size_t i = 0; i < file->section_count && !file->symbols; i++) {
        if (file->sections[i].sh_type != SHT_SYMTAB) continue;
        struct bytes symbols = elf_file_section(file, i);
        file->symbols = (const elf_symbol *)symbols.start;
        file->symbol_count = symbols.size / sizeof *file->symbols;
        file->names = elf_file_section(file, file->sections[i].sh_link);
    }
}

struct elf_file elf_file_of(struct bytes bytes) {
    struct elf_file file = {.bytes = bytes};
    const elf_header *header = table(bytes, 0, 1, sizeof *header);
    if (!header || memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 || header->e_ident[EI_CLASS] != ELFCLASS64)
        return file;
    file.header = header;
    find_sections(&file);
    find_symbols(&file);
    return file;
}

struct bytes elf_file_section(const struct elf_file *file, uint64_t index) {
    if (index >= file->section_count) return (struct bytes){0};
    return bytes_part(file->bytes, file->sections[index].sh_offset, file->sections[index].sh_size);
}

const char *elf_file_section_name(const struct elf_file *file, size_t index) {
    uint32_t names_index = file->header->e_shstrndx;
    struct bytes names = elf_file_section(file, names_index == SHN_XINDEX ? file->sections[0].sh_link : names_index);
    return bytes_text(names, file->sections[index].sh_name);
}

size_t elf_file_section_index(const struct elf_file *file, const char *name) {
    for (size_t i = 0; i < file->section_count; i++) {
        const char *own = elf_file_section_name(file, i);
        if (own && strcmp(own, name) == 0) return i;
    }
    return file->section_count;
}

struct bytes elf_file_section_named(const struct elf_file *file, const char *name) {
    return elf_file_section(file, elf_file_section_index(file, name));
}

const char *elf_file_function_name(const struct elf_file *file, const elf_symbol *symbol) {
    bool defines = ELF64_ST_TYPE(symbol->st_info) == STT_FUNC && symbol->st_shndx != SHN_UNDEF;
    return defines ? bytes_text(file->names, symbol->st_name) : NULL;
}

const uint8_t *elf_file_code(const struct elf_file *file, const elf_symbol *symbol) {
    if (symbol->st_shndx >= file->section_count) return NULL;
    uint64_t inside = symbol->st_value - file->sections[symbol->st_shndx].sh_addr;
    return bytes_part(elf_file_section(file, symbol->st_shndx), inside, symbol->st_size).start;
}
