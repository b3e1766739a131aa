#include <criterion/criterion.h>

#include "arch/prologue.h"
#include "util/elf_file.h"

Test(elf_file, finds_a_functions_code_and_refuses_a_file_that_is_cut_short) {
    struct bytes bytes;
    cr_assert_eq(bytes_map(&bytes, "/proc/self/exe"), 0);
    struct elf_file file = elf_file_of(bytes);
    const uint8_t *code = NULL;
    for (size_t i = 0; i < file.symbol_count; i++) {
        const char *name = elf_file_function_name(&file, &file.symbols[i]);
        if (name && strcmp(name, "prologue_movable") == 0) code = elf_file_code(&file, &file.symbols[i]);
    }
    cr_assert(code && memcmp(code, (const void *)prologue_movable, 16) == 0);
    cr_assert_eq(elf_file_of(bytes_part(bytes, 0, bytes.size - 1)).symbol_count, 0);
}
