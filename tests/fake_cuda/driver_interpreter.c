/* The fake driver: the memory, the jumps and the calls of PTX. */
#include <setjmp.h>
#include <stdlib.h>

#include "interpreter.h"

enum { SHARED_START = 0x400, SHARED_BYTES = 1 << 16, STACK_BYTES = 1 << 16, PLACES_MAX = 256, HEAP_BYTES = 1 << 18 };

/* Generic addresses. Parameters lie on the stack too. */
static const uint64_t SHARED_WINDOW = UINT64_C(0x7d01) << 32, LOCAL_WINDOW = UINT64_C(0x7d02) << 32,
                      HEAP_START = UINT64_C(0x2) << 32;

struct places {
    struct place_of {
        const struct ptx_variable *variable;
        uint64_t address;
    } items[PLACES_MAX];
    size_t count;
    uint64_t end;
};

static struct {
    struct fake_module *module;
    struct launch_shape shape;
    uint32_t block[3], thread[3];
    struct places shared;
    unsigned char shared_bytes[SHARED_BYTES], stack[STACK_BYTES], heap[HEAP_BYTES];
    uint64_t heap_used;
    jmp_buf escape;
} gpu;

struct frame {
    const struct ptx_function *function;
    uint64_t *registers;
    struct places places;
};

enum { EXITS = -1 };

static uint64_t place_in(struct places *places, const struct ptx_variable *variable) {
    for (size_t i = 0; i < places->count; i++) {
        if (places->items[i].variable == variable) return places->items[i].address;
    }
    if (places->count == PLACES_MAX) interpret_fail("so many variables");
    uint64_t address = rounded_up(places->end, 16);
    places->items[places->count++] = (struct place_of){variable, address};
    places->end = address + variable->size;
    return address;
}

static uint64_t address_of(struct frame *frame, const struct ptx_variable *variable) {
    if (variable->space == SPACE_SHARED)
        return variable->is_extern ? SHARED_BYTES / 2 : place_in(&gpu.shared, variable);
    if (variable->space == SPACE_LOCAL || variable->space == SPACE_PARAM) return place_in(&frame->places, variable);
    return module_address(gpu.module, variable);
}

static uint64_t generic(enum ptx_space space, uint64_t address) {
    if (space == SPACE_SHARED) return SHARED_WINDOW | (uint32_t)address;
    return space == SPACE_LOCAL || space == SPACE_PARAM ? LOCAL_WINDOW | (uint32_t)address : address;
}

static unsigned char *byte_at(uint64_t address) {
    if (address - SHARED_WINDOW < SHARED_BYTES) return &gpu.shared_bytes[address - SHARED_WINDOW];
    if (address - LOCAL_WINDOW < STACK_BYTES) return &gpu.stack[address - LOCAL_WINDOW];
    if (address - HEAP_START < HEAP_BYTES) return &gpu.heap[address - HEAP_START];
    unsigned char *byte = memory_for_kernel(address);
    if (!byte) longjmp(gpu.escape, CODE_ILLEGAL_ADDRESS);
    return byte;
}

static uint64_t load(uint64_t address, size_t size) {
    uint64_t value = 0;
    if (address % size) longjmp(gpu.escape, 716);
    memcpy(&value, byte_at(address), size);
    return value;
}

static void store(uint64_t address, size_t size, uint64_t value) {
    if (address % size) longjmp(gpu.escape, 716);
    memcpy(byte_at(address), &value, size);
}

static uint64_t special_value(const char *text) {
    const char *dot = strchr(text, '.');
    int axis = dot ? dot[1] - 'x' : 0;
    if (text[0] == '0') return strtoull(text + 2, NULL, 16); /* a float */
    if (starts_with(text, "%tid") || starts_with(text, "%ctaid"))
        return (text[1] == 't' ? gpu.thread : gpu.block)[axis];
    if (starts_with(text, "%ntid") || starts_with(text, "%nctaid"))
        return (text[2] == 't' ? gpu.shape.block : gpu.shape.grid)[axis];
    if (strcmp(text, "%laneid") == 0) return 0; /* each thread is a warp of its own */
    if (strcmp(text, "%dynamic_smem_size") != 0) interpret_fail(text);
    return gpu.shape.shared_bytes;
}

static uint64_t value_of(struct frame *frame, const struct ptx_operand *operand) {
    if (operand->kind == OPERAND_TEXT) return operand->text[0] ? special_value(operand->text) : 0;
    uint64_t base = operand->kind == OPERAND_REGISTER   ? frame->registers[operand->reg->index]
                    : operand->kind == OPERAND_VARIABLE ? address_of(frame, operand->variable)
                                                        : 0;
    return (operand->sign ? !base : base) + (uint64_t)operand->number;
}

static void set(struct frame *frame, const struct ptx_operand *operand, uint64_t value) {
    if (operand->kind == OPERAND_REGISTER) frame->registers[operand->reg->index] = value;
}

static uint64_t address_in(struct frame *frame, const struct ptx_instruction *instruction, size_t operand,
                           size_t space) {
    return generic(ptx_space_of(instruction, space), value_of(frame, ptx_item(ptx_operand(instruction, operand), 0)));
}

static void transfer(struct frame *frame, const struct ptx_instruction *instruction) {
    bool stores = ptx_is(instruction, "st");
    const struct ptx_operand *values = ptx_operand(instruction, stores);
    size_t size = ptx_size_of(instruction) / ptx_item_count(values);
    uint64_t address = address_in(frame, instruction, !stores, 0);
    for (size_t i = 0; i < ptx_item_count(values); i++, address += size) {
        if (stores) store(address, size, value_of(frame, ptx_item(values, i)));
        if (!stores) set(frame, ptx_item(values, i), interpret_as(interpret_type(instruction, 0), load(address, size)));
    }
}

static void update(struct frame *frame, const struct ptx_instruction *instruction) {
    size_t at = instruction->has_results;
    const char *type = interpret_type(instruction, 0);
    uint64_t address = address_in(frame, instruction, at, 0);
    uint64_t old = load(address, ptx_size_of(instruction));
    uint64_t given = value_of(frame, ptx_operand(instruction, at + 1));
    uint64_t sum = interpret_arithmetic(&(struct ptx_instruction){.opcode = type[0] == 'f' ? "add.f32" : "add.u64"},
                                        (uint64_t[4]){old, given});
    uint64_t swapped =
        interpret_as(type, old) == interpret_as(type, given) ? value_of(frame, ptx_operand(instruction, at + 2)) : old;
    store(address, ptx_size_of(instruction),
          ptx_has(instruction, "cas")   ? swapped
          : ptx_has(instruction, "or")  ? old | given
          : ptx_has(instruction, "inc") ? old + 1
          : ptx_has(instruction, "add") ? sum
                                        : given);
    if (at) set(frame, instruction->operands, old);
}

static void copy(struct frame *frame, const struct ptx_instruction *instruction) {
    uint64_t to = address_in(frame, instruction, 0, 0);
    uint64_t from = address_in(frame, instruction, 1, 1);
    uint64_t read = (uint32_t)value_of(frame, ptx_operand(instruction, instruction->operand_count - 1));
    for (uint64_t i = 0; i < value_of(frame, ptx_operand(instruction, 2)); i++)
        store(to + i, 1, i < read ? load(from + i, 1) : 0);
}

static void move_halves(struct frame *frame, const struct ptx_operand *to, const struct ptx_operand *from) {
    if (from->kind == OPERAND_LIST)
        return set(frame, to, (uint32_t)value_of(frame, &from->items[0]) | value_of(frame, &from->items[1]) << 32);
    set(frame, &to->items[0], (uint32_t)value_of(frame, from));
    set(frame, &to->items[1], value_of(frame, from) >> 32);
}

static void run(struct frame *frame);

/* The real heap also leaves 16 bytes between two allocations. */
static uint64_t call_builtin(const char *name, uint64_t argument) {
    if (strcmp(name, "free") == 0) return 0;
    if (strcmp(name, "malloc") != 0) interpret_fail(name);
    gpu.heap_used += rounded_up(argument, 16) + 16;
    return HEAP_START + gpu.heap_used - rounded_up(argument, 16);
}

static struct ptx_operand parameter_of(const struct ptx_function *function, const struct ptx_variable *parameter) {
    for (size_t i = 0; i < function->register_count; i++) {
        if (function->registers[i]->declaration == parameter)
            return (struct ptx_operand){OPERAND_REGISTER, .reg = function->registers[i]};
    }
    return (struct ptx_operand){OPERAND_VARIABLE, .variable = parameter};
}

static void pass(struct frame *to_frame, const struct ptx_operand *to, struct frame *from_frame,
                 const struct ptx_operand *from) {
    uint64_t value = value_of(from_frame, from);
    if (to->kind != OPERAND_VARIABLE) return set(to_frame, to, value);
    memmove(&gpu.stack[value_of(to_frame, to)], &gpu.stack[value], to->variable->size);
}

static void call(struct frame *frame, const struct ptx_instruction *instruction) {
    const struct ptx_symbol *symbol = ptx_callee(instruction)->function;
    const struct ptx_operand *arguments = ptx_arguments(instruction);
    const struct ptx_operand *result = ptx_item(instruction->operands, 0);
    if (!symbol->is_defined) {
        uint64_t returned =
            call_builtin(symbol->name, load(generic(SPACE_PARAM, value_of(frame, ptx_item(arguments, 0))), 8));
        if (instruction->has_results) store(generic(SPACE_PARAM, value_of(frame, result)), 8, returned);
        return;
    }
    if (instruction->has_results) value_of(frame, result);
    const struct ptx_function *function = module_function(gpu.module, symbol);
    if (function->parameter_count != arguments->count) interpret_fail("a call with the wrong arguments");
    uint64_t registers[function->register_count + 1];
    struct frame inner = {function, memset(registers, 0, sizeof registers), .places.end = frame->places.end};
    for (size_t i = 0; i < function->parameter_count; i++) {
        struct ptx_operand parameter = parameter_of(function, function->parameters[i]);
        pass(&inner, &parameter, frame, ptx_item(arguments, i));
    }
    run(&inner);
    struct ptx_operand returned =
        function->result_count ? parameter_of(function, function->results[0]) : (struct ptx_operand){0};
    if (instruction->has_results) pass(frame, result, &inner, &returned);
}

static void execute(struct frame *frame, const struct ptx_instruction *instruction) {
    const struct ptx_operand *first = ptx_operand(instruction, 0);
    const struct ptx_operand *second = ptx_operand(instruction, 1);
    enum ptx_space space = ptx_space_of(instruction, 0);
    if (ptx_is(instruction, "trap exit")) longjmp(gpu.escape, ptx_is(instruction, "trap") ? 719 : EXITS);
    if (ptx_is(instruction, "ld st")) return transfer(frame, instruction);
    if (ptx_is(instruction, "atom red")) return update(frame, instruction);
    if (ptx_is(instruction, "call")) return call(frame, instruction);
    if (ptx_is(instruction, "cp.async.ca cp.async.cg")) return copy(frame, instruction);
    if (!instruction->has_results || ptx_is(instruction, "cp.async")) return;
    if (first->kind == OPERAND_LIST || second->kind == OPERAND_LIST) return move_halves(frame, first, second);
    uint64_t operands[4];
    for (size_t i = 0; i < COUNT_OF(operands); i++) operands[i] = value_of(frame, ptx_operand(instruction, i + 1));
    set(frame, first,
        ptx_is(instruction, "isspacep.global")
            ? operands[0] >> 32 != SHARED_WINDOW >> 32 && operands[0] >> 32 != LOCAL_WINDOW >> 32
        : ptx_is(instruction, "isspacep") ? operands[0] >> 32 == generic(space, 0) >> 32
        : ptx_is(instruction, "cvta.to")  ? (generic(space, 0) ? (uint32_t)operands[0] : operands[0])
        : ptx_is(instruction, "cvta")     ? generic(space, operands[0])
                                          : interpret_arithmetic(instruction, operands));
}

static void run(struct frame *frame) {
    const struct ptx_function *function = frame->function;
    for (size_t at = 0; at < function->instruction_count;) {
        const struct ptx_instruction *instruction = &function->instructions[at++];
        if (ptx_is_guarded(instruction) && !value_of(frame, &instruction->guard)) continue;
        if (ptx_is(instruction, "ret")) return;
        if (ptx_is(instruction, "bra")) {
            at = instruction->operands[0].label->position;
        } else {
            execute(frame, instruction);
        }
    }
}

static int run_thread(const struct ptx_function *kernel, void *const *arguments) {
    uint64_t registers[kernel->register_count + 1];
    struct frame frame = {kernel, memset(registers, 0, sizeof registers), .places.end = 64};
    for (size_t i = 0; i < kernel->parameter_count; i++)
        memcpy(&gpu.stack[address_of(&frame, kernel->parameters[i])], arguments[i], kernel->parameters[i]->size);
    int code = setjmp(gpu.escape);
    if (!code) run(&frame);
    return code == EXITS ? 0 : code;
}

static void split(uint64_t number, const uint32_t extent[3], uint32_t index[3]) {
    for (int axis = 0; axis < 3; number /= extent[axis++]) index[axis] = (uint32_t)(number % extent[axis]);
}

int interpret(struct fake_module *module, const struct ptx_function *kernel, struct launch_shape shape,
              void *const *arguments) {
    uint64_t threads = extent_volume(shape.block);
    gpu.module = module;
    gpu.shape = shape;
    gpu.shared.count = 0;
    gpu.shared.end = SHARED_START;
    int code = 0;
    for (uint64_t i = 0; !code && i < extent_volume(shape.grid) * threads; i++) {
        split(i / threads, shape.grid, gpu.block);
        split(i % threads, shape.block, gpu.thread);
        code = run_thread(kernel, arguments);
    }
    return code;
}
