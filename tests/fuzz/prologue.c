/* libFuzzer's target for the decoder of a function's first instructions. */
#include "arch/prologue.h"

#include "support/fuzz.h"

int LLVMFuzzerInitialize(int *argc, char ***argv) {
    FUZZ_SEED("\x55\x48\x89\xe5\x41\x57\x41\x56");
    FUZZ_SEED("\xf3\x0f\x1e\xfa\x48\x81\xec\0\1\0\0");
    FUZZ_SEED("\x31\xc0\x90\x48\x83\xec\x08\xe8\0\0\0\0");
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    size_t moved = prologue_movable(bytes, size);
    if (!moved) return 0;
    REQUIRE(moved >= PROLOGUE_JUMP_SIZE && moved <= PROLOGUE_MAX && moved <= size);
    REQUIRE(prologue_movable(bytes, moved) == moved);
    size_t fewer = prologue_movable(bytes, moved - 1);
    REQUIRE(fewer == 0 || prologue_reach(fewer) < prologue_reach(moved));
    return 0;
}
