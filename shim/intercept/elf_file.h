/* The symbol table of an ELF file. Every offset in the file is checked before it is used. */
#pragma once

#include <elf.h>

#include "core/base.h"

struct elf_file {
    const uint8_t *bytes;
    size_t size;
    const Elf64_Shdr *sections;
    size_t section_count;
    const Elf64_Sym *symbols;
    size_t symbol_count;
    const char *names;
    size_t names_size;
};

/* False, with nothing to close, if the file cannot be read or has no symbol table. */
bool elf_file_open(struct elf_file *file, const char *path);
void elf_file_close(struct elf_file *file);

/* The name of the function that the symbol defines, or null. */
const char *elf_file_function_name(const struct elf_file *file, const Elf64_Sym *symbol);

/* The function's code in the file, st_size bytes of it, or null. */
const uint8_t *elf_file_code(const struct elf_file *file, const Elf64_Sym *symbol);
