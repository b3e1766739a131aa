#include "intercept/elf_file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static const void *span(const struct elf_file *file, uint64_t offset, uint64_t size) {
    return offset <= file->size && size <= file->size - offset ? file->bytes + offset : NULL;
}

static bool find_symbols(struct elf_file *file) {
    const Elf64_Ehdr *header = span(file, 0, sizeof *header);
    if (!header || memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 || header->e_ident[EI_CLASS] != ELFCLASS64)
        return false;
    file->section_count = header->e_shnum;
    file->sections = span(file, header->e_shoff, file->section_count * sizeof *file->sections);
    for (size_t i = 0; file->sections && i < file->section_count; i++) {
        const Elf64_Shdr *table = &file->sections[i];
        if (table->sh_type != SHT_SYMTAB || table->sh_link >= file->section_count) continue;
        file->symbols = span(file, table->sh_offset, table->sh_size);
        file->symbol_count = table->sh_size / sizeof *file->symbols;
        file->names_size = file->sections[table->sh_link].sh_size;
        file->names = span(file, file->sections[table->sh_link].sh_offset, file->names_size);
        return file->symbols && file->names && file->names_size > 0 && file->names[file->names_size - 1] == '\0';
    }
    return false;
}

bool elf_file_open(struct elf_file *file, const char *path) {
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0) return false;
    struct stat status;
    void *bytes = fstat(fd, &status) == 0 ? mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, fd, 0) : MAP_FAILED;
    close(fd);
    if (bytes == MAP_FAILED) return false;
    *file = (struct elf_file){.bytes = bytes, .size = status.st_size};
    if (find_symbols(file)) return true;
    elf_file_close(file);
    return false;
}

void elf_file_close(struct elf_file *file) { munmap((void *)file->bytes, file->size); }

const char *elf_file_function_name(const struct elf_file *file, const Elf64_Sym *symbol) {
    bool defines = ELF64_ST_TYPE(symbol->st_info) == STT_FUNC && symbol->st_shndx != SHN_UNDEF;
    return defines && symbol->st_name < file->names_size ? file->names + symbol->st_name : NULL;
}

const uint8_t *elf_file_code(const struct elf_file *file, const Elf64_Sym *symbol) {
    if (symbol->st_shndx >= file->section_count) return NULL;
    const Elf64_Shdr *section = &file->sections[symbol->st_shndx];
    uint64_t inside = symbol->st_value - section->sh_addr;
    if (inside > section->sh_size || symbol->st_size > section->sh_size - inside) return NULL;
    return span(file, section->sh_offset + inside, symbol->st_size);
}
