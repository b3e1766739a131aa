#include <criterion/criterion.h>

#include "arch/prologue.h"
#include "util/elf_file.h"

#define MOVABLE(code) prologue_movable((const uint8_t *)(code), sizeof(code) - 1)

Test(prologue, moves_whole_instructions) {
    cr_assert_eq(MOVABLE("\x55\x48\x89\xe5\x41\x57\x41\x56"), 6);      /* push, mov, push */
    cr_assert_eq(MOVABLE("\x55\x48\x89\xe5\x5d\xe9\0\0\0\0"), 5);      /* push, mov, pop, then a jump that stays */
    cr_assert_eq(MOVABLE("\xf3\x0f\x1e\xfa\x48\x81\xec\0\1\0\0"), 11); /* endbr64, sub */
}

Test(prologue, refuses_what_depends_on_its_address_or_is_cut_short) {
    cr_assert_eq(MOVABLE("\x55\x48\x8b\x05\0\0\0\0"), 0); /* a load relative to rip */
    cr_assert_eq(MOVABLE("\x55\xe8\0\0\0\0"), 0);         /* call */
    cr_assert_eq(MOVABLE("\x55\x5d\xc3\x90\x90"), 0);     /* ret */
    cr_assert_eq(MOVABLE("\x55\x48\x81\xec\0"), 0);
}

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
