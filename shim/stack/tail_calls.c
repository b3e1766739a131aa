#include "stack/tail_calls.h"

#include "api/api.h"
#include "arch/instruction.h"
#include "process/readable.h"
#include "stack/module_file.h"

enum { LARGEST_FUNCTION = 1 << 16 };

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

/* Leaves `target` as it is unless there is such a slot. */
static bool read_slot(uintptr_t slot, uintptr_t *target) {
    bool is_there = slot && is_loaded(slot, sizeof *target);
    if (is_there) memcpy(target, (const void *)slot, sizeof *target);
    return is_there;
}

/* A function of another module is reached through a stub. */
static uintptr_t through_stub(uintptr_t address) {
    if (is_loaded(address, INSTRUCTION_STUB_SIZE)) read_slot(instruction_stub_slot((const uint8_t *)address), &address);
    return address;
}

static void follow(struct search *search, uintptr_t target);

static void follow_jumps_out_of(struct search *search, struct symbol function) {
    const uint8_t *end = (const uint8_t *)function.start + function.size;
    /* These bytes are not decoded: one that only looks like a jump leads to no function's start. */
    for (const uint8_t *at = (const uint8_t *)function.start; at < end; at += INSTRUCTION_ALIGNMENT) {
        uintptr_t target = instruction_jump_target(at, end - at);
        if (!target || target - function.start < function.size) continue;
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
    const uint8_t *instruction = (const uint8_t *)call + 1 - INSTRUCTION_CALL_SIZE;
    struct symbol goal = inner ? module_file_symbol_at(inner) : (struct symbol){.name = ""};
    struct search search = {.goal = goal.start};
    if (goal.name && is_loaded((uintptr_t)instruction, sizeof call)) {
        uintptr_t target = instruction_call_target(instruction, INSTRUCTION_CALL_SIZE);
        if (target) follow(&search, target);
    }
    return search.ways == 1 && search.jumps <= JUMPS_MAX ? search.found : (struct tail_calls){0};
}

bool tail_calls_module(uintptr_t returns_to, struct module *module) {
    const uint8_t *end = (const uint8_t *)returns_to;
    if (!is_loaded(returns_to - INSTRUCTION_SLOT_CALL_SIZE, INSTRUCTION_SLOT_CALL_SIZE)) return false;
    uintptr_t target = instruction_call_target(end - INSTRUCTION_CALL_SIZE, INSTRUCTION_CALL_SIZE);
    if (!target && !read_slot(instruction_call_slot(end), &target)) return false;
    target = through_stub(target);
    if (!module_at(target, module)) return false;
    return (!module_is_ours(target) && !module_is_runtime(module->name)) || module_at(returns_to - 1, module);
}
