/* Sets up the block's room (struct block_room) and each thread's state as the kernel starts, and hides the room from
 * the program. */
#include "checks/kernel/passes.h"

#define ROOM_FIELD(pass, code, field, bits) \
    pass_launch_field(pass, code, offsetof(struct launch_block, room.field), bits)
#define SET_FIELD(pass, code, field, value) \
    EMIT(pass, code, "st.local.u32 [%s+%zu], %s;", THREAD_STATE, offsetof(struct thread_state, field), value)

const char *pass_dynamic_size(struct pass *pass, struct arena_text *code) {
    const char *size = COMPUTE(pass, code, 32, "mov.u32", "%%dynamic_smem_size");
    if (!room_is_needed(&pass->out->room)) return size;
    const char *extra =
        pass->function->symbol->is_kernel ? ROOM_FIELD(pass, code, extra, 32) : THREAD_FIELD(pass, code, extra);
    return COMPUTE(pass, code, 32, "sub.u32", "%s, %s", size, extra);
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

static const char *special(struct pass *pass, struct arena_text *code, const char *name) {
    return COMPUTE(pass, code, 32, "mov.u32", "%%%s", name);
}

static const char *thread_number(struct pass *pass, struct arena_text *code) {
    const char *number = special(pass, code, "tid.z");
    for (const char *axis = "yx"; *axis; axis++) {
        const char *extent = special(pass, code, TEXT(pass, "ntid.%c", *axis));
        const char *index = special(pass, code, TEXT(pass, "tid.%c", *axis));
        number = COMPUTE(pass, code, 32, "mad.lo.u32", "%s, %s, %s", number, extent, index);
    }
    return number;
}

static void begin_cells(struct pass *pass, struct arena_text *code, const char *place) {
    SET_FIELD(pass, code, raced, ROOM_FIELD(pass, code, raced, 32));
    SET_FIELD(pass, code, group_bytes, ROOM_FIELD(pass, code, group_bytes, 32));
    const char *bytes = ROOM_FIELD(pass, code, cell_bytes, 32);
    const char *count = ROOM_FIELD(pass, code, slot_count, 32);
    const char *stride = ROOM_FIELD(pass, code, slot_bytes, 32);
    const char *slots = ROOM_FIELD(pass, code, slots, 64);
    const char *locks = ROOM_FIELD(pass, code, locks, 64);
    EMIT(pass, code, "call cudacheck_begin_cells, (%s, %s, %s, %s, %s, %s, %s, %d);", THREAD_STATE, place, bytes, count,
         stride, slots, locks, pass->out->room.has_copies ? COPIER_BYTES : 0);
}

static void begin(struct pass *pass) {
    const struct room_needs *wants = &pass->out->room;
    struct arena_text *code = &pass->function->prologue;
    EMIT(pass, &pass->function->declarations, ".local .align 16 .b8 cudacheck_state[%zu];\n.reg .b32 %s;",
         sizeof(struct thread_state), THREAD_STATE);
    EMIT(pass, code, "mov.u32 %s, cudacheck_state;", THREAD_STATE);
    const char *start = COMPUTE(pass, code, 32, "mov.u32", "%s", dynamic_part(pass));
    const char *control = COMPUTE(pass, code, 32, "add.u32", "%s, %s", start, ROOM_FIELD(pass, code, control, 32));
    const char *number = thread_number(pass, code);
    const char *marked = ROOM_FIELD(pass, code, marked, 32);
    SET_FIELD(pass, code, origin,
              COMPUTE(pass, code, 32, "sub.u32", "%s, %s", start, ROOM_FIELD(pass, code, before, 32)));
    SET_FIELD(pass, code, control, control);
    SET_FIELD(pass, code, number, number);
    SET_FIELD(pass, code, marked, marked);
    SET_FIELD(pass, code, extra, ROOM_FIELD(pass, code, extra, 32));
    SET_FIELD(pass, code, launch, pass_launch(pass, code));
    SET_FIELD(pass, code, meetings, "0");
    if (wants->has_cells || wants->has_meetings)
        EMIT(pass, code, "call cudacheck_fill, (%s, %zu, 0, %s);", control, sizeof(struct control), number);
    const char *marks = COMPUTE(pass, code, 32, "add.u32", "%s, %zu", control, sizeof(struct control));
    const char *mark_bytes = COMPUTE(pass, code, 32, "div.u32", "%s, %d", marked, SHADOW_SCALE);
    if (wants->has_marks)
        EMIT(pass, code, "call cudacheck_fill, (%s, %s, %u, %s);", marks, mark_bytes, SHADOW_UNWRITTEN * 0x01010101U,
             number);
    if (wants->has_cells) begin_cells(pass, code, COMPUTE(pass, code, 32, "add.u32", "%s, %s", marks, mark_bytes));
    EMIT(pass, code, "bar.sync 0;");
}

void pass_room(struct pass *pass) {
    bool is_kernel = pass->function->symbol->is_kernel;
    if (!room_is_needed(&pass->out->room)) return;
    if (is_kernel) begin(pass);
    FOR_EACH_INSTRUCTION(each, pass->function) {
        const struct ptx_operand *source = ptx_operand(each, 1);
        const char *guard = ptx_guard_text(pass->function, each);
        if (source->kind == OPERAND_TEXT && glob_matches("%@(dynamic|total|aggr)_smem_size", source->text)) {
            const char *result = ptx_operand_text(pass->function, each->operands);
            EMIT(pass, &each->after, "%ssub.u32 %s, %s, %s;", guard, result, result,
                 THREAD_FIELD(pass, &each->after, extra));
        }
        bool ends = ptx_is(each, "exit") || (is_kernel && (ptx_is(each, "ret") || !each->opcode[0]));
        if (ends && pass->out->room.has_cells)
            EMIT(pass, &each->before[VERSION_PLAIN], "%scall cudacheck_end_cells, (%s);", guard, THREAD_STATE);
    }
}
