/* Marks what a kernel writes in the shadows of global and shared memory, and tests what it reads against them. */
#include <inttypes.h>

#include "checks/kernel/read_window.h"
#include "ptx/ordering.h"

enum { MARKED_BYTES_MAX = 16, MBARRIER_BYTES = 8 };

static void store_marks(struct pass *pass, struct arena_text *code, const struct shadow_place *place, bool in_shared,
                        uint32_t size) {
    if (size >= SHADOW_SCALE) {
        EMIT(pass, code, "@%s st.%s.u%u [%s], 0;", place->has_shadow, in_shared ? "shared" : "global",
             8 * size / SHADOW_SCALE, place->shadow);
        return;
    }
    const char *low = in_shared ? place->offset : COMPUTE(pass, code, 32, "cvt.u32.u64", "%s", place->offset);
    const char *shift = COMPUTE(pass, code, 32, "and.b32", "%s, 3", low);
    shift =
        COMPUTE(pass, code, 32, "mad.lo.u32", "%s, 2, %s", COMPUTE(pass, code, 32, "and.b32", "%s, 12", low), shift);
    const char *bits =
        COMPUTE(pass, code, 32, "not.b32", "%s", COMPUTE(pass, code, 32, "shl.b32", "%u, %s", (1U << size) - 1, shift));
    const char *word = in_shared ? COMPUTE(pass, code, 32, "and.b32", "%s, -4", place->shadow)
                                 : COMPUTE(pass, code, 64, "and.b64", "%s, -4", place->shadow);
    EMIT(pass, code, "@%s red.%s.and.b32 [%s], %s;", place->has_shadow, in_shared ? "shared" : "global", word, bits);
}

static void mark_part(struct views *views, struct arena_text *code, const struct ptx_access *access, bool in_shared,
                      uint32_t at, uint32_t size) {
    struct pass *pass = views->pass;
    struct spot spot = spot_of(pass, code, access, in_shared);
    EMIT(pass, code, "add.s%d %s, %s, %" PRId64 ";", in_shared ? 32 : 64, spot.base, spot.base,
         access->address->number + at);
    struct shadow_place place = views_place(views, code, access, in_shared, spot, 0, 0);
    if (!size) {
        const char *bytes =
            access->count ? ptx_operand_text(pass->function, access->count) : TEXT(pass, "%u", access->size);
        EMIT(pass, code, "@%s call cudacheck_mark_shared, (%s, %s, %s, %s);", place.has_shadow, pass->room.marks,
             pass->room.marked, place.offset, bytes);
        return;
    }
    store_marks(pass, code, &place, in_shared, size);
    if (in_shared || !views_root(pass, access)) return;
    const char *is_stray = pass_both(pass, code, spot.is_active, TEXT(pass, "!%s", place.is_inside));
    const char *mailbox =
        COMPUTE(pass, code, 64, "ld.const.u64", "[" MODULE_BLOCK "+%zu]", offsetof(struct module_block, mailbox));
    EMIT(pass, code, "@%s st.global.u64 [%s+%zu], %s;", is_stray, mailbox, offsetof(struct mailbox, stray), spot.base);
}

/* A bulk copy is marked by a loop in shared memory, and not at all in global memory. */
static void mark(struct views *views, struct arena_text *code, struct ptx_access access, bool in_shared) {
    bool is_bulk = access.count || ptx_is(access.instruction, "cp.async.bulk cp.reduce");
    uint32_t step = (uint32_t)min_u64(access.size, MARKED_BYTES_MAX);
    views->pass->out->writes_unseen |= is_bulk && !in_shared;
    if (is_bulk && in_shared) mark_part(views, code, &access, true, 0, 0);
    for (uint32_t at = 0; !is_bulk && at < access.size; at += step)
        mark_part(views, code, &access, in_shared, at, step);
}

static bool may_be_pointer(const struct pass *pass, const struct ptx_operand *values) {
    for (size_t i = 0; i < ptx_item_count(values); i++) {
        struct ptx_origin origin = origins_get(pass->origins, ptx_item(values, i));
        if (origin.type != TYPE_NUMBER && (origin.root || origin.varies) && !(origin.root && origin.root->variable))
            return true;
    }
    return false;
}

static void mark_writes(struct views *views, struct arena_text *code, struct ptx_instruction *instruction) {
    struct pass *pass = views->pass;
    struct ptx_access accesses[ACCESSES_MAX];
    size_t count = access_list(instruction, accesses);
    if (ptx_is(instruction, "mbarrier.init"))
        accesses[count++] = (struct ptx_access){instruction, ptx_item(ptx_operand(instruction, 0), 0),
                                                ptx_space_of(instruction, 0), ACCESS_WRITE, .size = MBARRIER_BYTES};
    pass->out->writes_unseen |= ptx_is(instruction, "multimem") || (ptx_is(instruction, "wmma.store") && !count) ||
                                (ptx_is(instruction, "cp.async.bulk cp.reduce st.async red.async tensormap") &&
                                 ptx_space_of(instruction, 0) == SPACE_GLOBAL);
    for (const struct ptx_access *access = accesses; access < accesses + count; access++) {
        if (access->op == ACCESS_READ) continue;
        if (spot_may_be_global(pass, access)) mark(views, code, access_by_lanes(*access), false);
        if (pass->out->room.has_marks && spot_may_be_shared(pass, access))
            mark(views, code, access_by_lanes(*access), true);
        pass->out->stores_pointers |= !ptx_is_on_chip(access->space) && ptx_has(instruction, "b64 u64 s64") &&
                                      may_be_pointer(pass, ptx_operand(instruction, 1 + instruction->has_results));
    }
}

static void add_escape(struct pass *pass, const char *is_tainted, const struct pending *pending,
                       const struct escape *escape) {
    struct arena_text code = {0};
    bool is_conditional = escape->condition && escape->condition->kind == OPERAND_REGISTER;
    const char *condition =
        is_conditional ? pass_both(pass, &code, NULL, ptx_operand_text(pass->function, escape->condition)) : NULL;
    if (condition && !escape->if_true) condition = TEXT(pass, "!%s", condition);
    const char *is_so = pass_both(pass, &code, is_tainted, condition);
    EMIT(pass, &code, "@%s st.local.u64 [" PENDING_SLOTS "+%zu], 0;", is_so, pending->offset);
    pass_insert(pass, escape->instruction, &code);
}

static void add_use(struct pass *pass, const char *is_tainted, const struct pending *pending) {
    struct ptx_instruction *use = pending->fate.use;
    struct arena_text code = {0};
    const char *done = ptx_temporary(pass->function, TEMPORARY_LABEL);
    EMIT(pass, &code, "@!%s bra %s;",
         pending->fate.is_guard ? is_tainted : pass_and_guard(pass, &code, is_tainted, use), done);
    const char *address = COMPUTE(pass, &code, 64, "ld.local.u64", "[" PENDING_SLOTS "+%zu]", pending->offset);
    const char *site = read_window_site(pass, &code, pending->read);
    pass_report(pass, &code, COMPUTE(pass, &code, PREDICATE, "setp.ne.u64", "%s, 0", address), site,
                pending->read->access.size, address);
    EMIT(pass, &code, "%s:", done);
    pass_insert(pass, use, &code);
}

/* Returns the instructions that must find the slots up to date, by their positions. */
static const bool *follow_pendings(struct pass *pass, const struct reads *reads, const char *is_tainted) {
    bool *needs_slots = arena_alloc(pass->function->arena, pass->function->instruction_count, sizeof *needs_slots);
    if (reads->pending_count)
        EMIT(pass, &pass->function->declarations, ".local .align 8 .b8 " PENDING_SLOTS "[%zu];",
             reads->pending_count * sizeof(uint64_t));
    for (size_t i = 0; i < reads->pending_count; i++) {
        const struct fate *fate = &reads->pendings[i]->fate;
        for (size_t k = 0; k < fate->escape_count; k++) {
            add_escape(pass, is_tainted, reads->pendings[i], &fate->escapes[k]);
            needs_slots[fate->escapes[k].instruction->position] = true;
        }
        add_use(pass, is_tainted, reads->pendings[i]);
        needs_slots[fate->use->position] = true;
    }
    return needs_slots;
}

/* An atomic or a copy is tested before it marks what it writes. */
void pass_initcheck(struct pass *pass) {
    struct views views = views_begin(pass);
    struct reads reads = reads_of(pass);
    struct read_window window = {
        &views, &reads, .is_tainted = COMPUTE(pass, &pass->function->prologue, PREDICATE, "setp.ne.u32", "0, 0")};
    const bool *needs_slots = follow_pendings(pass, &reads, window.is_tainted);
    struct ptx_instruction *last_load = NULL;
    size_t next = 0;
    FOR_EACH_INSTRUCTION(each, pass->function) {
        struct arena_text code = {0};
        bool ends_window = each->position == each->block->start || needs_slots[each->position] || !each->has_results ||
                           ptx_is(each, "atom call") || ordering_of(each).by || read_window_is_full(&window);
        if (ends_window && last_load) read_window_close(&window, &last_load->after);
        for (; next < reads.count && reads.items[next]->access.instruction == each; next++) {
            read_window_add(&window, &code, reads.items[next]);
            last_load = each;
        }
        if (last_load == each && !ptx_is(each, "ld ldu")) read_window_close(&window, &code);
        mark_writes(&views, &code, each);
        pass_insert(pass, each, &code);
    }
}
