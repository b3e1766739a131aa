/* The fake driver: the frames of a thread, and its calls. */
#include <stdlib.h>

#include "machine.h"

enum { STACK_START = 64, DEPTH_MAX = 4096 };

static void *with_room(void *items, size_t *size, size_t needed) {
    if (needed <= *size) return items;
    void *grown = realloc(items, *size = 2 * needed);
    if (!grown) interpret_fail("so deep a call");
    return grown;
}

static uint64_t *registers_of(const struct thread *thread, const struct frame *frame) {
    return thread->all_registers + frame->first_register;
}

static void make_current(struct thread *thread, struct frame *frame) {
    thread->frame = frame;
    thread->registers = registers_of(thread, frame);
}

static void push(struct thread *thread, const struct routine *routine, size_t depth, size_t first_register,
                 uint64_t stack_end) {
    size_t count = routine->function->register_count;
    uint64_t base = rounded_up(stack_end, routine->alignment);
    if (depth == DEPTH_MAX) fault(FAULT_ADDRESS);
    thread->frames = with_room(thread->frames, &thread->frames_size, (depth + 1) * sizeof(struct frame));
    thread->all_registers =
        with_room(thread->all_registers, &thread->registers_size, (first_register + count + 1) * sizeof(uint64_t));
    thread->frames[depth] = (struct frame){routine, routine->steps, first_register, base};
    make_current(thread, &thread->frames[depth]);
    memset(thread->registers, 0, count * sizeof(uint64_t));
    memset(spaces_stack(thread, base, routine->frame_size) + routine->locals_start, GARBAGE,
           routine->locals_end - routine->locals_start);
}

void calls_start(struct thread *thread, void *const *arguments) {
    const struct routine *kernel = machine.program->routines;
    push(thread, kernel, 0, 0, STACK_START);
    for (size_t i = 0; i < kernel->function->parameter_count; i++)
        memcpy(thread->stack + value_of(thread, &kernel->parameters[i]), arguments[i], kernel->parameters[i].index);
}

static unsigned char *bytes_in(const struct thread *thread, const struct frame *frame, const struct operand *operand) {
    return thread->stack + frame->base + operand->number;
}

static uint64_t passed_value(const struct thread *thread, const struct operand *from) {
    uint64_t value = 0;
    if (from->kind != IS_IN_FRAME) return value_of(thread, from);
    memcpy(&value, bytes_in(thread, thread->frame, from), min_u64(from->index, sizeof value));
    return value;
}

static void receive(struct thread *thread, const struct frame *frame, const struct operand *to, uint64_t value) {
    if (to->kind == IS_REGISTER) registers_of(thread, frame)[to->index] = value;
    if (to->kind == IS_IN_FRAME) memcpy(bytes_in(thread, frame, to), &value, min_u64(to->index, sizeof value));
}

/* It passes from the current frame to another. */
static void pass(struct thread *thread, const struct frame *frame, const struct operand *to,
                 const struct operand *from) {
    if (to->kind != IS_IN_FRAME || from->kind != IS_IN_FRAME)
        return receive(thread, frame, to, passed_value(thread, from));
    memmove(bytes_in(thread, frame, to), bytes_in(thread, thread->frame, from), min_u64(to->index, from->index));
}

static void call_builtin(struct thread *thread, const struct step *step, const char *name, uint64_t argument) {
    if (strcmp(name, "free") == 0) return;
    if (strcmp(name, "__assertfail") == 0) fault(FAULT_ASSERT);
    if (strcmp(name, "malloc") != 0) interpret_fail(name);
    if (step->instruction->has_results)
        receive(thread, thread->frame, item_at(step->operands, 0), spaces_allocate(argument));
}

static const struct routine *routine_at(uint64_t address) {
    const struct routine *routine = machine.program->routines;
    while (routine && (uintptr_t)routine != address) routine = routine->next;
    if (!routine) interpret_fail("a call of a function that the kernel does not name");
    return routine;
}

void calls_enter(struct thread *thread, const struct step *step) {
    size_t at = step->instruction->has_results;
    const struct routine *callee = routine_at(value_at(thread, step, at));
    const struct operand *arguments = operand_at(step, at + 1);
    size_t count = arguments->kind == IS_LIST ? arguments->index : 0;
    if (!callee->function)
        return call_builtin(thread, step, callee->symbol->name, passed_value(thread, item_at(arguments, 0)));
    if (callee->function->parameter_count != count) interpret_fail("a call with the wrong arguments");
    const struct frame *caller = thread->frame;
    push(thread, callee, caller - thread->frames + 1,
         caller->first_register + caller->routine->function->register_count,
         caller->base + caller->routine->frame_size);
    struct frame *inner = thread->frame;
    make_current(thread, inner - 1);
    for (size_t i = 0; i < count; i++) pass(thread, inner, &callee->parameters[i], item_at(arguments, i));
    make_current(thread, inner);
}

void calls_return(struct thread *thread) {
    if (thread->frame == thread->frames) return thread_becomes(thread, HAS_EXITED);
    const struct routine *callee = thread->frame->routine;
    struct frame *caller = thread->frame - 1;
    const struct step *call = caller->next - 1;
    size_t count = call->instruction->has_results ? item_count(call->operands) : 0;
    for (size_t i = 0; i < count && i < callee->function->result_count; i++)
        pass(thread, caller, item_at(call->operands, i), &callee->results[i]);
    make_current(thread, caller);
}
