#include "stack/tail_calls.h"

#include "api/api.h"
#include "process/readable.h"
#include "stack/module_file.h"

enum { CALL = 0xe8, JUMP = 0xe9, SHORT_JUMP = 0xeb, BRANCH_SIZE = 5, LARGEST_FUNCTION = 1 << 16 };

/* Functions that jump to each other at many places would else take time by the cube of that number. */
enum { JUMPS_MAX = 1 << 12 };

struct search {
    uintptr_t goal; /* a function's start, or 0 for any CUDA function */
    struct tail_calls path, found;
    size_t ways, jumps;
};

static bool is_loaded(uintptr_t address, size_t size) {
    struct module module;
    return module_at(address, &module) && readable((const void *)address, size);
}

/* The loader does not check a symbol's size. */
static bool can_search(struct symbol function) {
    struct module module;
    return function.size <= LARGEST_FUNCTION && module_at(function.start, &module) &&
           module_can_read(&module, function.start, function.size);
}

/* A function of another module is reached through a stub: [endbr64] [bnd] jmp *slot(%rip). */
static uintptr_t through_stub(uintptr_t address) {
    const uint8_t *code = (const uint8_t *)address;
    if (!is_loaded(address, 16)) return address;
    if (memcmp(code, "\xf3\x0f\x1e\xfa", 4) == 0) code += 4;
    if (*code == 0xf2) code++;
    bool is_stub = code[0] == 0xff && code[1] == 0x25 && is_loaded(relative_target(code + 2), sizeof address);
    if (is_stub) memcpy(&address, (const void *)relative_target(code + 2), sizeof address);
    return address;
}

static void follow(struct search *search, uintptr_t target);

static void follow_jumps_out_of(struct search *search, struct symbol function) {
    const uint8_t *end = (const uint8_t *)function.start + function.size;
    /* These bytes are not decoded: one that only looks like a jump leads to no function's start. */
    for (const uint8_t *at = (const uint8_t *)function.start; at + 2 <= end; at++) {
        uintptr_t target = function.start;
        if (*at == JUMP && at + BRANCH_SIZE <= end) target = relative_target(at + 1);
        if (*at == SHORT_JUMP) target = (uintptr_t)at + 2 + (int8_t)at[1];
        if (target - function.start < function.size) continue;
        if (++search->jumps > JUMPS_MAX) return;
        search->path.jumps[search->path.count++] = (uintptr_t)at;
        follow(search, target);
        search->path.count--;
    }
}

static void follow(struct search *search, uintptr_t target) {
    target = through_stub(target);
    bool is_ours = module_is_ours(target);
    struct symbol function = is_ours ? (struct symbol){0} : module_file_symbol_at(target);
    bool is_function = function.name && function.start == target;
    bool is_cuda = is_ours || (is_function && api_is_runtime_symbol(function.name));
    if (search->goal ? target == search->goal : is_cuda) {
        search->found = search->path;
        search->ways++;
    } else if (is_function && !is_cuda && search->path.count < TAIL_CALLS_MAX && can_search(function)) {
        follow_jumps_out_of(search, function);
    }
}

struct tail_calls tail_calls_find(uintptr_t call, uintptr_t inner) {
    const uint8_t *instruction = (const uint8_t *)call + 1 - BRANCH_SIZE;
    struct symbol goal = inner ? module_file_symbol_at(inner) : (struct symbol){.name = ""};
    struct search search = {.goal = goal.start};
    if (goal.name && is_loaded((uintptr_t)instruction, sizeof call) && *instruction == CALL) {
        follow(&search, relative_target(instruction + 1));
    }
    return search.ways == 1 && search.jumps <= JUMPS_MAX ? search.found : (struct tail_calls){0};
}

bool tail_calls_module(uintptr_t returns_to, struct module *module) {
    const uint8_t *field = (const uint8_t *)returns_to - sizeof(int32_t);
    if (!is_loaded(returns_to - sizeof returns_to, sizeof returns_to)) return false;
    uintptr_t target = relative_target(field);
    if (field[-2] == 0xff && field[-1] == 0x15 && is_loaded(target, sizeof target)) { /* call *slot(%rip) */
        memcpy(&target, (const void *)target, sizeof target);
    } else if (field[-1] != CALL) {
        return false;
    }
    target = through_stub(target);
    if (!module_at(target, module)) return false;
    return (!module_is_ours(target) && !module_is_runtime(module->name)) || module_at(returns_to - 1, module);
}
