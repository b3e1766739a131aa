#include "checks/kernel/reads.h"

#include <stdlib.h>

#include "checks/kernel/views.h"

/* Their slots take local memory. */
enum { PENDINGS_MAX = 48, NEIGHBOURS_DISTANCE = 64 };

static bool is_same_escape(const struct escape *a, const struct escape *b) {
    return a->instruction == b->instruction && a->condition == b->condition && a->if_true == b->if_true;
}

static bool can_share(const struct pending *pending, const struct read *read, const struct fate *fate) {
    bool can = pending->fate.accumulates && fate->accumulates && pending->fate.use == fate->use &&
               pending->read->in_shared == read->in_shared && pending->read->access.size == read->access.size &&
               pending->read->access.instruction->location == read->access.instruction->location &&
               pending->fate.escape_count == fate->escape_count;
    for (size_t i = 0; can && i < fate->escape_count; i++)
        can = is_same_escape(&pending->fate.escapes[i], &fate->escapes[i]);
    return can;
}

static struct pending *pending_for(struct pass *pass, struct reads *reads, const struct read *read,
                                   const struct fate *fate) {
    struct arena *arena = pass->function->arena;
    for (size_t i = 0; i < reads->pending_count; i++) {
        const struct read *first = reads->pendings[i]->read;
        if (can_share(reads->pendings[i], read, fate) &&
            spot_variable(pass, &first->access) == spot_variable(pass, &read->access))
            return reads->pendings[i];
    }
    if (reads->pending_count == PENDINGS_MAX) return NULL;
    struct pending *added = ARENA_COPY(arena, struct pending, read, *fate, reads->pending_count * sizeof(uint64_t));
    return *ARENA_PUSH(arena, reads->pendings, reads->pending_count) = added;
}

/* -1 if its block also loads the bytes just before it, 1 if only those just after it, and else 0. */
static int neighbours_of(const struct pass *pass, const struct ptx_access *load) {
    const struct ptx_instruction *instruction = load->instruction;
    size_t first =
        max_u64(instruction->block->start + NEIGHBOURS_DISTANCE, instruction->position) - NEIGHBOURS_DISTANCE;
    int found = 0;
    for (size_t at = first; at < min_u64(instruction->block->end, instruction->position + NEIGHBOURS_DISTANCE); at++) {
        struct ptx_access others[ACCESSES_MAX];
        if (!ptx_is(&pass->function->instructions[at], "ld") ||
            !access_list(&pass->function->instructions[at], others) || !spots_have_same_base(load, others))
            continue;
        if (others->address->number + others->size == load->address->number) return -1;
        found |= load->address->number + load->size == others->address->number;
    }
    return found;
}

/* The compiler copies a large struct, and does a memcpy, in a loop that counts by a constant. */
static bool may_be_copy_loop(const struct pass *pass, const struct ptx_instruction *load) {
    for (size_t at = load->position; load->block->may_repeat && at < load->block->end; at++) {
        const struct ptx_instruction *each = &pass->function->instructions[at];
        const struct ptx_operand *step = ptx_operand(each, 2);
        if (ptx_is(each, "add") && step->kind == OPERAND_INTEGER && llabs(step->number) <= READ_BYTES_MAX) return true;
    }
    return false;
}

/* A struct that is moved has padding, but not at its start, and not in all of its first 16 bytes. */
static bool judge_move(const struct pass *pass, const struct read *read, struct read_test *test) {
    int neighbours = neighbours_of(pass, &read->access);
    test->first = 0;
    test->size = (uint32_t)min_u64(read->access.size, READ_BYTES_MAX);
    test->rule = neighbours || may_be_copy_loop(pass, read->access.instruction) ? IF_ALL_AROUND : IF_ALL_BYTES;
    return neighbours >= 0;
}

static void add_load_tests(struct pass *pass, struct reads *reads, struct read *read) {
    struct ptx_instruction *load = read->access.instruction;
    struct fate_question question = {pass->users, pass->origins, pass->function->symbol->is_kernel,
                                     pass->function->symbol->unit->is_unoptimized, read->in_shared};
    uint32_t each = read->access.size / (uint32_t)max_u64(ptx_item_count(load->operands), 1);
    bool has_move = false;
    for (uint32_t i = 0; each && (i + 1) * each <= min_u64(read->access.size, READ_BYTES_MAX); i++) {
        struct ptx_register *result = ptx_plain(ptx_item(load->operands, i));
        struct fate fate = result ? fate_of(&question, load, result) : (struct fate){0};
        struct read_test test = {i * each, each, .rule = fate.needs_each_bit ? IF_ANY_BYTE : IF_ALL_BYTES};
        if (!fate.kind || (fate.is_moved && (has_move || !judge_move(pass, read, &test)))) continue;
        has_move |= fate.is_moved;
        if (fate.kind == FATE_MAY_COUNT && !(test.pending = pending_for(pass, reads, read, &fate)) && read->in_shared)
            continue;
        *ARENA_PUSH(pass->function->arena, read->tests, read->test_count) = test;
    }
}

/* Where the elements of a matrix go is not known, and an exchange needs no old value. */
static void add_read(struct pass *pass, struct reads *reads, const struct ptx_access *access, bool in_shared) {
    struct arena *arena = pass->function->arena;
    const struct ptx_instruction *instruction = access->instruction;
    struct read *read = ARENA_COPY(arena, struct read, *access, .in_shared = in_shared);
    if (ptx_is(instruction, "ld ldu")) {
        add_load_tests(pass, reads, read);
    } else if (ptx_is(instruction, "atom red") ? !ptx_has(instruction, "exch")
                                               : ptx_is(instruction, "cp.async.ca cp.async.cg")) {
        uint32_t size = access->count ? 1 : (uint32_t)min_u64(access->size, READ_BYTES_MAX);
        *ARENA_PUSH(arena, read->tests, read->test_count) = (struct read_test){0, size, .rule = IF_ALL_BYTES};
    }
    if (read->test_count) *ARENA_PUSH(arena, reads->items, reads->count) = read;
}

/* CUB and Thrust put a tile that is too large for shared memory into global memory, and load past its end there too. */
static bool is_virtual_shared(const struct pass *pass, const struct ptx_access *load) {
    if (!glob_matches("_ZN@(3cub|6thrust)*vs?(h)mem*", pass->function->symbol->name)) return false;
    const struct ptx_root *root = views_root(pass, load);
    FOR_EACH_INSTRUCTION(each, pass->function) {
        struct ptx_access stores[ACCESSES_MAX];
        if (root && ptx_is(each, "st") && access_list(each, stores) && views_root(pass, stores) == root) return true;
    }
    return spot_may_be_shared(pass, load);
}

struct reads reads_of(struct pass *pass) {
    struct reads reads = {0};
    FOR_EACH_INSTRUCTION(each, pass->function) {
        struct ptx_access accesses[ACCESSES_MAX];
        if (!access_list(each, accesses) || accesses->op == ACCESS_WRITE) continue;
        if (spot_may_be_global(pass, accesses) && !is_virtual_shared(pass, accesses))
            add_read(pass, &reads, accesses, false);
        if (pass->out->room.has_marks && spot_may_be_shared(pass, accesses)) add_read(pass, &reads, accesses, true);
    }
    return reads;
}
