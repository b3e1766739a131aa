/* The sections and symbols of a 64-bit ELF file. Every offset in the file is checked before it is used. */
#pragma once

#include <elf.h>

#include "util/bytes.h"

/* A file inside another can start at any byte. */
typedef Elf64_Ehdr elf_header __attribute__((aligned(1)));
typedef Elf64_Shdr elf_section __attribute__((aligned(1)));
typedef Elf64_Sym elf_symbol __attribute__((aligned(1)));

struct elf_file {
    struct bytes bytes;
    const elf_header *header;
    const elf_section *sections;
    size_t section_count;
    const elf_symbol *symbols;
    size_t symbol_count;
    struct bytes names; /* of the symbols */
};

/* What is missing from the bytes, or reaches past their end, is null or has a count of 0. */
struct elf_file elf_file_of(struct bytes bytes);

/* Null if it has none. The index must be below section_count. */
const char *elf_file_section_name(const struct elf_file *file, size_t index);

/* section_count if there is none of this name. */
size_t elf_file_section_index(const struct elf_file *file, const char *name);

/* The contents of a section. */
struct bytes elf_file_section(const struct elf_file *file, uint64_t index);
struct bytes elf_file_section_named(const struct elf_file *file, const char *name);

/* The name of the function that the symbol defines, or null. */
const char *elf_file_function_name(const struct elf_file *file, const elf_symbol *symbol);

/* The function's code in the file, st_size bytes of it, or null. */
const uint8_t *elf_file_code(const struct elf_file *file, const elf_symbol *symbol);
