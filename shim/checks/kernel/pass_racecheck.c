/* Enters the accesses to shared memory that can race in their cells, and keeps the threads' clocks. The cells are those
 * of small_cells.h where the kernel allows it, and else those of cells.ptx, with the clocks of clock.ptx. */
#include <inttypes.h>

#include "checks/kernel/plan.h"
#include "checks/kernel/small_cells.h"
#include "checks/kernel/spots.h"
#include "checks/kernel/stored_values.h"
#include "checks/kernel/yields.h"

enum { WORD = 4, ACCESS_SIZE_AT = 24, UPDATE_DISTANCE_MAX = 64 };
enum { TRAIT_UPDATES = 1, TRAIT_COPIES = 2 };

#define CALL(pass, code, predicate, function, format, ...) \
    YIELDING_CALL(pass, code, predicate, "cudacheck_" function ", (%s" format ")", THREAD_STATE, ##__VA_ARGS__)

static bool shared_access_of(const struct pass *pass, struct ptx_instruction *instruction, struct ptx_access *access) {
    struct ptx_access accesses[ACCESSES_MAX];
    size_t count = pass->is_contested[instruction->position] ? access_list(instruction, accesses) : 0;
    if (count) *access = access_by_lanes(accesses[count - 1]);
    return count && access->size;
}

/* A store that follows to the same bytes meets all that the load can conflict with, and so stands for it. */
static struct ptx_instruction *store_after(const struct pass *pass, const struct ptx_access *load) {
    size_t end = min_u64(load->instruction->block->end, load->instruction->position + UPDATE_DISTANCE_MAX);
    for (struct ptx_instruction *next = load->instruction + 1; next < pass->function->instructions + end; next++) {
        struct ptx_access store;
        if (ordering_of(next).by || ptx_is(next, "call atom cp")) return NULL;
        if (ptx_is(next, "st") && shared_access_of(pass, next, &store) && spots_have_same_base(load, &store) &&
            store.address->number == load->address->number && store.size == load->size)
            return next;
    }
    return NULL;
}

/* Whether the lanes of one warp can know different things. */
static bool lanes_differ(const struct room_needs *wants) { return wants->has_clocks || wants->has_part_warps; }

static void enter_in_cells(struct pass *pass, struct arena_text *code, const struct cell_access *access,
                           enum access_op op, bool copies) {
    const struct room_needs *wants = &pass->out->room;
    unsigned style = wants->cell_shift | lanes_differ(wants) << 3 | (wants->has_atomics ? 3 * PLANE_BYTES : 0) << 8 |
                     (wants->has_copies ? (room_planes(wants) - 1) * PLANE_BYTES : 0) << 16;
    unsigned count = (unsigned)max_u64(access->size >> wants->cell_shift, 1);
    if (op == ACCESS_WRITE) {
        CALL(pass, code, access->is_active, "write", ", %s, %u, %s, %u, %d, %s", access->address, count,
             access->description, style,
             access->updates ? TRAIT_UPDATES
             : copies        ? TRAIT_COPIES
                             : 0,
             access->value);
    } else {
        CALL(pass, code, access->is_active, "share", ", %s, %u, %s, %u, %d", access->address, count,
             access->description, style, (op == ACCESS_ATOMIC) << RECORD_ATOMIC);
    }
}

/* An atomic load conflicts with so little that it is left out. */
static void add_access(const struct small_cells *small, struct arena_text *code, const struct ptx_access *access,
                       bool updates) {
    struct pass *pass = small->pass;
    const struct ptx_instruction *instruction = access->instruction;
    enum access_op op = ptx_has(instruction, "relaxed acquire release") ? ACCESS_ATOMIC : access->op;
    if (op == ACCESS_ATOMIC && access->op == ACCESS_READ) return;
    struct spot spot = spot_of(pass, code, access, true);
    uint64_t widest = max_u64(WORD, 1U << pass->out->room.cell_shift);
    struct cell_access part = {.is_active = spot.is_active,
                               .place = pass_place(pass, instruction, spot_variable(pass, access)),
                               .size = op == ACCESS_WRITE && !ptx_is(instruction, "cp")
                                           ? (uint32_t)min_u64(access->size, widest)
                                           : access->size,
                               .updates = updates};
    part.description = COMPUTE(pass, code, 32, "or.b32", "%s, %u", part.place,
                               access->size << ACCESS_SIZE_AT | (unsigned)op << SITE_OP);
    for (uint32_t at = 0; at < access->size; at += part.size) {
        part.address = COMPUTE(pass, code, 32, "add.s32", "%s, %" PRId64, spot.base, access->address->number + at);
        if (op == ACCESS_WRITE) part.value = stored_value(pass, code, access, at, part.size, part.address);
        if (small->record) {
            (op == ACCESS_WRITE ? small_cells_write : small_cells_read)(small, code, &part);
        } else {
            enter_in_cells(pass, code, &part, op, ptx_is(instruction, "cp"));
        }
    }
}

static const char *beacon_among(struct pass *pass, struct arena_text *code, const char *index, size_t count,
                                size_t first) {
    index = COMPUTE(pass, code, 32, "and.b32", "%s, %zu", index, count - 1);
    return COMPUTE(pass, code, 32, "mad.lo.u32", "%s, %zu, %zu", index, sizeof(struct beacon), first);
}

#define BEACON_AMONG(pass, code, index, field) \
    beacon_among(pass, code, index, COUNT_OF((struct control){0}.field), offsetof(struct control, field))

/* Two mbarriers can share one, which only hides races. */
static const char *beacon_of(struct pass *pass, struct arena_text *code, struct ptx_instruction *instruction,
                             struct ordering ordering, const char *is_active) {
    if (ordering.by == BY_CLUSTER) return TEXT(pass, "%zu", offsetof(struct control, cluster));
    if (ordering.by == BY_FENCE) return TEXT(pass, "%zu", offsetof(struct control, fence));
    if (ordering.by == BY_NAMED_BARRIER)
        return BEACON_AMONG(pass, code, ptx_operand_text(pass->function, ordering.object), barriers);
    if (ordering.by == BY_BLOCK) {
        const char *beacon = ptx_temporary(pass->function, TEMPORARY_32);
        EMIT(pass, code, "%scall (%s), cudacheck_block_beacon, (%s);", ONLY_IF(pass, is_active), beacon, THREAD_STATE);
        return beacon;
    }
    struct ptx_access access = {instruction, ordering.object, SPACE_SHARED, .size = sizeof(uint64_t)};
    const char *address = COMPUTE(pass, code, 32, "add.s32", "%s, %" PRId64, spot_of(pass, code, &access, true).base,
                                  ordering.object->number);
    return BEACON_AMONG(pass, code, COMPUTE(pass, code, 32, "shr.u32", "%s, 3", address), mbarriers);
}

static void add_copy_wait(struct pass *pass, struct arena_text *code, const struct ptx_instruction *instruction) {
    bool waits_for_some = ptx_is(instruction, "cp.async.wait_group");
    if (!waits_for_some && !ptx_is(instruction, "cp.async.commit_group cp.async.wait_all cp.async.mbarrier")) return;
    const char *pending = waits_for_some                                 ? ptx_operand(instruction, 0)->text
                          : ptx_is(instruction, "cp.async.commit_group") ? "0xffffffff"
                                                                         : "0";
    const char *is_active = pass_and_guard(pass, code, NULL, instruction);
    CALL(pass, code, is_active, "await_copies", ", %d, %s", !waits_for_some, pending);
}

static void add_ordering(const struct small_cells *small, struct arena_text *code,
                         struct ptx_instruction *instruction) {
    struct pass *pass = small->pass;
    const struct room_needs *wants = &pass->out->room;
    struct ordering ordering = plan_ordering(pass, instruction);
    if (!ordering.by) return;
    struct arena_text *after = &instruction->after;
    const char *is_active = pass_and_guard(pass, code, NULL, instruction);
    if (is_active) is_active = COMPUTE(pass, code, PREDICATE, "mov.pred", "%s", is_active);
    if (small->record) {
        if (ordering.by == BY_MATRIX) small_cells_next_epoch(small, code, is_active);
        (ordering.by == BY_BLOCK ? small_cells_next_phase : small_cells_next_epoch)(small, after, is_active);
    } else if (ordering.by == BY_WARP || ordering.by == BY_MATRIX) {
        const char *mask = !lanes_differ(wants) ? "0"
                           : ordering.object    ? ptx_operand_text(pass->function, ordering.object)
                                                : "-1";
        if (ordering.by == BY_MATRIX) CALL(pass, code, is_active, "next_epoch", ", %s", mask);
        CALL(pass, after, is_active, "next_epoch", ", %s", mask);
    } else if (!pass->out->room.has_clocks) {
        CALL(pass, after, is_active, "next_phase", "");
    } else {
        const char *beacon = beacon_of(pass, code, instruction, ordering, is_active);
        if (ordering.releases) CALL(pass, code, is_active, "release", ", %s", beacon);
        if (ordering.acquires) CALL(pass, after, is_active, "acquire", ", %s", beacon);
    }
    if (ordering.by == BY_BLOCK && lanes_differ(wants)) CALL(pass, after, is_active, "hear_block", "");
    if (ordering.by == BY_BLOCK && !small->record)
        EMIT(pass, after, "%sst.local.u32 [%s+%zu], 0;", ONLY_IF(pass, is_active), THREAD_STATE,
             offsetof(struct thread_state, has_written));
}

void pass_racecheck(struct pass *pass) {
    const struct room_needs *wants = &pass->out->room;
    if (!wants->has_cells || (wants->has_small_cells && !pass->function->symbol->is_kernel)) return;
    struct small_cells small =
        wants->has_small_cells ? small_cells_begin(pass, wants->has_epochs) : (struct small_cells){.pass = pass};
    bool *updates = arena_alloc(pass->function->arena, pass->function->instruction_count, sizeof *updates);
    FOR_EACH_INSTRUCTION(each, pass->function) {
        struct arena_text code = {0};
        struct ptx_access access;
        if (pass->out->room.has_copies) add_copy_wait(pass, &code, each);
        add_ordering(&small, &code, each);
        if (shared_access_of(pass, each, &access)) {
            bool is_plain_load = ptx_is(each, "ld") && !ptx_has(each, "relaxed acquire") && !pass->out->room.has_copies;
            const struct ptx_instruction *store = is_plain_load ? store_after(pass, &access) : NULL;
            if (store) updates[store->position] = true;
            if (!store) add_access(&small, &code, &access, updates[each->position]);
        }
        pass_insert(pass, each, &code);
    }
}
