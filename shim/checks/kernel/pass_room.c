/* Sets up the block's room (struct block_room) and each thread's state as the kernel starts, and hides the room from
 * the program. */
#include "checks/kernel/passes.h"
#include "checks/kernel/yields.h"

enum { FILL_BYTES = 16 };

#define SET_FIELD(pass, code, field, value) \
    EMIT(pass, code, "st.local.u32 [%s+%zu], %s;", THREAD_STATE, offsetof(struct thread_state, field), value)

static const char *extra_bytes(struct pass *pass, struct arena_text *code) {
    return pass->function->symbol->is_kernel ? ROOM_FIELD(pass, code, extra, 32) : THREAD_FIELD(pass, code, extra);
}

const char *pass_dynamic_size(struct pass *pass, struct arena_text *code) {
    const char *size = COMPUTE(pass, code, 32, "mov.u32", "%%dynamic_smem_size");
    if (!room_is_needed(&pass->out->room)) return size;
    return COMPUTE(pass, code, 32, "sub.u32", "%s, %s", size, extra_bytes(pass, code));
}

/* The program's own array can be aligned further than ours. */
static const char *dynamic_part(struct pass *pass) {
    const struct ptx_variable *last = NULL;
    for (size_t i = 0; i < pass->program->variable_count; i++) {
        const struct ptx_variable *variable = pass->program->variables[i];
        if (variable->space == SPACE_SHARED && variable->is_extern && (!last || variable->alignment > last->alignment))
            last = variable;
    }
    EMIT(pass, &pass->program->preamble, ".extern .shared .align %d .b8 cudacheck_dynamic[];", SHADOW_ALIGNMENT);
    return last && last->alignment > SHADOW_ALIGNMENT ? last->spelling : "cudacheck_dynamic";
}

static const char *special(struct pass *pass, struct arena_text *code, const char *name, char axis) {
    return COMPUTE(pass, code, 32, "mov.u32", "%%%s.%c", name, axis);
}

/* Returns how many threads the block has. */
static const char *number_threads(struct pass *pass, struct arena_text *code) {
    const char *count = special(pass, code, "ntid", 'z');
    pass->room.number = special(pass, code, "tid", 'z');
    for (const char *axis = "yx"; *axis; axis++) {
        const char *extent = special(pass, code, "ntid", *axis);
        pass->room.number = COMPUTE(pass, code, 32, "mad.lo.u32", "%s, %s, %s", pass->room.number, extent,
                                    special(pass, code, "tid", *axis));
        count = COMPUTE(pass, code, 32, "mul.lo.u32", "%s, %s", count, extent);
    }
    return count;
}

static void fill(struct pass *pass, const char *threads, const char *start, const char *end, uint32_t word) {
    struct arena_text *code = &pass->function->prologue;
    const char *next = ptx_temporary(pass->function, TEMPORARY_LABEL);
    const char *done = ptx_temporary(pass->function, TEMPORARY_LABEL);
    const char *at = COMPUTE(pass, code, 32, "mad.lo.u32", "%s, %d, %s", pass->room.number, FILL_BYTES, start);
    EMIT(pass, code, "%s:\n.pragma \"nounroll\";", next);
    EMIT(pass, code, "@%s bra %s;", COMPUTE(pass, code, PREDICATE, "setp.ge.u32", "%s, %s", at, end), done);
    EMIT(pass, code, "st.shared.v4.u32 [%s], {%u, %u, %u, %u};", at, word, word, word, word);
    EMIT(pass, code, "mad.lo.u32 %s, %s, %d, %s;\nbra %s;\n%s:", at, threads, FILL_BYTES, at, next, done);
}

static void begin_state(struct pass *pass, struct arena_text *code) {
    EMIT(pass, &pass->function->declarations, ".local .align 16 .b8 cudacheck_state[%zu];\n.reg .b32 %s;",
         sizeof(struct thread_state), THREAD_STATE);
    EMIT(pass, code, "mov.u32 %s, cudacheck_state;", THREAD_STATE);
    SET_FIELD(pass, code, origin, pass->room.origin);
    SET_FIELD(pass, code, control, pass->room.control);
    SET_FIELD(pass, code, number, pass->room.number);
    SET_FIELD(pass, code, marked, pass->room.marked);
    SET_FIELD(pass, code, extra, ROOM_FIELD(pass, code, extra, 32));
    SET_FIELD(pass, code, launch, pass_launch(pass, code));
    SET_FIELD(pass, code, meetings, "0");
}

static void begin_cells(struct pass *pass, struct arena_text *code, const char *threads) {
    SET_FIELD(pass, code, raced, ROOM_FIELD(pass, code, raced, 32));
    SET_FIELD(pass, code, tells_same, ROOM_FIELD(pass, code, tells_same, 32));
    SET_FIELD(pass, code, group_bytes, ROOM_FIELD(pass, code, group_bytes, 32));
    const char *bytes = ROOM_FIELD(pass, code, cell_bytes, 32);
    const char *count = ROOM_FIELD(pass, code, slot_count, 32);
    const char *stride = ROOM_FIELD(pass, code, slot_bytes, 32);
    const char *slots = ROOM_FIELD(pass, code, slots, 64);
    const char *locks = ROOM_FIELD(pass, code, locks, 64);
    YIELDING_CALL(
        pass, code, NULL, "cudacheck_begin_cells, (%s, %s, %s, %s, %s, %s, %s, %s)", THREAD_STATE, pass->room.cells,
        bytes, count, stride, slots, locks,
        COMPUTE(pass, code, 32, "mul.lo.u32", "%s, %d", threads, pass->out->room.has_copies ? COPIER_BYTES : 0));
}

static void begin(struct pass *pass) {
    const struct room_needs *wants = &pass->out->room;
    struct room_text *room = &pass->room;
    struct arena_text *code = &pass->function->prologue;
    const char *threads = number_threads(pass, code);
    const char *start = COMPUTE(pass, code, 32, "mov.u32", "%s", dynamic_part(pass));
    room->control = COMPUTE(pass, code, 32, "add.u32", "%s, %s", start, ROOM_FIELD(pass, code, control, 32));
    room->origin = COMPUTE(pass, code, 32, "sub.u32", "%s, %s", start, ROOM_FIELD(pass, code, before, 32));
    room->marked = ROOM_FIELD(pass, code, marked, 32);
    room->marks = COMPUTE(pass, code, 32, "add.u32", "%s, %zu", room->control, sizeof(struct control));
    room->cells = COMPUTE(pass, code, 32, "add.u32", "%s, %s", room->marks,
                          COMPUTE(pass, code, 32, "shr.u32", "%s, %d", room->marked, __builtin_ctz(SHADOW_SCALE)));
    if (pass_has_state(pass)) begin_state(pass, code);
    if (room_has_large_cells(wants) || wants->has_meetings) fill(pass, threads, room->control, room->marks, 0);
    if (wants->has_marks) fill(pass, threads, room->marks, room->cells, SHADOW_UNWRITTEN * 0x01010101U);
    if (wants->has_cells) {
        const char *end = COMPUTE(pass, code, 32, "add.u32", "%s, %s", start,
                                  COMPUTE(pass, code, 32, "mov.u32", "%%dynamic_smem_size"));
        fill(pass, threads, room->cells, end, 0);
    }
    if (room_has_large_cells(wants)) begin_cells(pass, code, threads);
    EMIT(pass, code, "bar.sync 0;");
}

static void resume(struct pass *pass) {
    struct room_text *room = &pass->room;
    struct arena_text *code = &pass->function->prologue;
    room->control = THREAD_FIELD(pass, code, control);
    room->origin = THREAD_FIELD(pass, code, origin);
    room->marked = THREAD_FIELD(pass, code, marked);
    room->number = THREAD_FIELD(pass, code, number);
    room->marks = COMPUTE(pass, code, 32, "add.u32", "%s, %zu", room->control, sizeof(struct control));
}

void pass_room(struct pass *pass) {
    bool is_kernel = pass->function->symbol->is_kernel;
    if (!room_is_needed(&pass->out->room)) return;
    (is_kernel ? begin : resume)(pass);
    FOR_EACH_INSTRUCTION(each, pass->function) {
        const struct ptx_operand *source = ptx_operand(each, 1);
        if (source->kind == OPERAND_TEXT && strstr(source->text, "_smem_size")) {
            const char *result = ptx_operand_text(pass->function, each->operands);
            EMIT(pass, &each->after, "%ssub.u32 %s, %s, %s;", ptx_guard_text(pass->function, each), result, result,
                 extra_bytes(pass, &each->after));
        }
        bool ends = ptx_is(each, "exit") || (is_kernel && (ptx_is(each, "ret") || !each->opcode[0]));
        if (ends && room_has_large_cells(&pass->out->room))
            EMIT(pass, &each->before[VERSION_PLAIN], "%scall cudacheck_end_cells, (%s);",
                 ptx_guard_text(pass->function, each), THREAD_STATE);
    }
}
