/* libFuzzer's target for the search of tail calls. The input is a module's symbols, which need not be true, and then
 * its code, which ends where nothing can be read. */
#include "stack/tail_calls.h"

#include <sys/mman.h>

#include "stack/module_file.h"
#include "support/fuzz.h"

enum { PAGE = 4096, CALL_END = 8, SYMBOLS = 6 };

struct input {
    struct {
        uint16_t start, size;
    } symbols[SYMBOLS]; /* the last is a CUDA function */
    uint8_t code[PAGE];
};

static struct input input;
static uint8_t *code;
static Elf64_Phdr segment = {.p_type = PT_LOAD, .p_flags = PF_R | PF_X, .p_memsz = PAGE};

bool __wrap_module_at(uintptr_t address, struct module *module) {
    *module = (struct module){"libapp.so", (uintptr_t)code, (uintptr_t)code, &segment, 1};
    return module_holds(module, address);
}

struct symbol module_file_symbol_at(uintptr_t address) {
    for (size_t i = 0; i < SYMBOLS && address - (uintptr_t)code < PAGE; i++) {
        struct symbol symbol = {i == SYMBOLS - 1 ? "cudaFree" : "helper", (uintptr_t)code + input.symbols[i].start,
                                input.symbols[i].size};
        if (address - symbol.start < symbol.size) return symbol;
    }
    return (struct symbol){0};
}

int LLVMFuzzerInitialize(int *argc, char ***argv) {
    code = (uint8_t *)mmap(NULL, 3 * PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) + PAGE;
    REQUIRE(mprotect(code, PAGE, PROT_READ | PROT_WRITE) == 0);
    struct input seed = {{{8, 2}, {10, 5}, {PAGE - 16, 16}, [SYMBOLS - 1] = {15, 1}},
                         "\x90\x90\x90\xe8\0\0\0\0\xeb\0\xe9\0\0\0\0\xc3\xf3\x0f\x1e\xfa\xf2\xff\x25\0\0\0\0"};
    fuzz_seed(&seed, sizeof seed.symbols + 64);
    input = seed;
    memcpy(code, seed.code, PAGE);
    REQUIRE(tail_calls_find((uintptr_t)code + CALL_END - 1, 0).count == 2);
    return 0;
}

static void check_way(uintptr_t call, uintptr_t inner) {
    struct tail_calls found = tail_calls_find(call, inner);
    REQUIRE(found.count <= TAIL_CALLS_MAX);
    for (size_t i = 0; i < found.count; i++) {
        size_t at = found.jumps[i] - (uintptr_t)code;
        REQUIRE(at < PAGE && (code[at] == 0xe9 || code[at] == 0xeb) && module_file_symbol_at(found.jumps[i]).name);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    memcpy(memset(&input, 0, sizeof input), bytes, min_u64(size, sizeof input));
    memcpy(code, input.code, PAGE);
    const uintptr_t start = (uintptr_t)code;
    const uintptr_t returns[] = {start + CALL_END, start + input.symbols[0].start, start + PAGE};
    for (size_t i = 0; i < COUNT_OF(returns); i++) {
        struct module module;
        check_way(returns[i] - 1, 0);
        check_way(returns[i] - 1, start + input.symbols[1].start);
        REQUIRE(!tail_calls_module(returns[i], &module) || module.start == start);
    }
    return 0;
}
