#include "checks/kernel/entries.h"

#include "checks/kernel/yields.h"

enum { GROUP_LENGTH_MAX = 64, SITES_MAX = 1 << 16 };

/* The widest access of one thread that has no holes and stays in one line. */
enum { EXACT_BYTES_MAX = 32 };

/* The list in local memory that cudacheck_enter takes; footprint.ptx has the layout. */
enum { LIST_HEADER = 16, LIST_ENTRY = 16, IS_LAST = 8 };

/* A line's address times this moves on by the golden ratio, which spreads a sample evenly. footprint.ptx has it too. */
#define LINE_HASH "0x0278dde7"

static const char *sampling_field(struct pass *pass, size_t offset, unsigned bits) {
    return pass_launch_field(pass, &pass->function->prologue, offsetof(struct launch_block, sampling) + offset, bits);
}

static const char *rate_of(struct pass *pass, size_t rate) {
    if (pass->function->symbol->is_kernel)
        return sampling_field(pass, offsetof(struct sampling, rates) + rate * sizeof(uint32_t), 32);
    return COMPUTE(pass, &pass->function->prologue, 32, "mov.b32", "%%cudacheck_rate");
}

/* That of the first block is 0. */
static const char *block_hash(struct entries *entries) {
    struct pass *pass = entries->pass;
    struct arena_text *code = &pass->function->prologue;
    static const char *const factors[] = {"0x9e3779b1", "0x85ebca6b", "0xc2b2ae35"};
    for (int axis = 0, is_known = entries->block_hash != NULL; !is_known && axis < 3; axis++) {
        const char *index = COMPUTE(pass, code, 32, "mov.u32", "%%ctaid.%c", 'x' + axis);
        entries->block_hash =
            COMPUTE(pass, code, 32, "mad.lo.u32", "%s, %s, %s", index, factors[axis], axis ? entries->block_hash : "0");
    }
    return entries->block_hash;
}

static const char *rate_of_block(struct entries *entries, size_t rate) {
    struct pass *pass = entries->pass;
    struct arena_text *code = &pass->function->prologue;
    const char *most = sampling_field(pass, offsetof(struct sampling, blocks) + rate * sizeof(uint32_t), 32);
    const char *takes_part = COMPUTE(pass, code, PREDICATE, "setp.le.u32", "%s, %s", block_hash(entries), most);
    return COMPUTE(pass, code, 32, "selp.b32", "%s, 0, %s", rate_of(pass, rate), takes_part);
}

void entries_begin(struct entries *entries, struct pass *pass, bool follows_wait) {
    struct ptx_function *function = pass->function;
    *entries = (struct entries){pass, "%cudacheck_cells", "%cudacheck_last_cell", .salt = "%cudacheck_salt"};
    if (!function->symbol->is_kernel) {
        return arena_add(function->arena, &function->more_parameters,
                         ", .reg .b64 %s, .reg .b32 %s, .reg .b32 %s, .reg .b32 %%cudacheck_rate", entries->cells,
                         entries->last_cell, entries->salt);
    }
    entries->cells = sampling_field(pass, offsetof(struct sampling, cells), 64);
    entries->last_cell = sampling_field(pass, offsetof(struct sampling, last_cell), 32);
    entries->salt = sampling_field(pass, offsetof(struct sampling, salt), 32);
    if (follows_wait) entries->early = COMPUTE(pass, &function->prologue, 32, "mov.b32", "%d", CELL_IS_EARLY);
}

void entries_pass_to(struct entries *entries, struct ptx_instruction *call) {
    arena_add(entries->pass->function->arena, &call->more_arguments, ", %s, %s, %s, %s", entries->cells,
              entries->last_cell, entries->salt, rate_of(entries->pass, 0));
}

void entries_note_wait(struct entries *entries, struct ptx_instruction *wait) {
    entries_flush(entries);
    if (entries->early)
        EMIT(entries->pass, &wait->after, "%smov.b32 %s, 0;", ptx_guard_text(entries->pass->function, wait),
             entries->early);
}

bool entries_are_exact(const struct ptx_access *access) {
    return !access->count && access->size <= EXACT_BYTES_MAX && !ptx_is(access->instruction, "wmma");
}

static int32_t offset_of(const struct entry *entry) { return (int32_t)entry->access.address->number; }

static bool have_one_base(const struct entry *a, const struct entry *b) {
    const struct ptx_operand *addresses[] = {a->access.address, b->access.address};
    return !a->is_active && !b->is_active && a->rate == b->rate && addresses[0]->reg == addresses[1]->reg &&
           addresses[0]->source == addresses[1]->source;
}

/* An address between two that are at most a line apart is in the line of one of them. */
static bool needs_test(const struct entries *entries, const struct entry *entry) {
    int64_t below = LINE_BYTES + 1;
    int64_t above = LINE_BYTES + 1;
    for (const struct entry *other = entries->group; other < entries->group + entries->count; other++) {
        int64_t distance = (int64_t)offset_of(other) - offset_of(entry);
        if (!have_one_base(entry, other)) continue;
        if (distance == 0 && other < entry) return false;
        if (distance < 0 && -distance < below) below = -distance;
        if (distance > 0 && distance < above) above = distance;
    }
    return below + above > LINE_BYTES;
}

static const char *either(struct pass *pass, struct arena_text *code, const char *a, const char *b) {
    return a ? COMPUTE(pass, code, PREDICATE, "or.pred", "%s, %s", a, b) : b;
}

static const char *test(const struct entries *entries, struct arena_text *code, const struct entry *entry) {
    struct pass *pass = entries->pass;
    const char *low = COMPUTE(pass, code, 32, "cvt.u32.u64", "%s", entry->base);
    low = COMPUTE(pass, code, 32, "add.s32", "%s, %d", low, offset_of(entry));
    const char *line = COMPUTE(pass, code, 32, "and.b32", "%s, %d", low, -LINE_BYTES);
    const char *hash = COMPUTE(pass, code, 32, "mad.lo.u32", "%s, " LINE_HASH ", %s", line, entries->salt);
    if (entry->is_active)
        return COMPUTE(pass, code, PREDICATE, "setp.lt.and.u32", "%s, %s, %s", hash, entry->rate, entry->is_active);
    return COMPUTE(pass, code, PREDICATE, "setp.lt.u32", "%s, %s", hash, entry->rate);
}

static const char *describe(const struct entries *entries, struct arena_text *code, const struct ptx_access *access) {
    struct pass *pass = entries->pass;
    const struct ptx_location *location = access->instruction->location;
    uint32_t fixed = (entries_are_exact(access) ? access->size : 1) << 8 | (access->op + 1);
    const char *description;
    if (pass->function->symbol->is_kernel || pass_users_line(location)) {
        size_t site = pass_add_site(
            pass, (struct access_site){location, .op = access->op, .size = access->count ? 0 : access->size});
        description = TEXT(pass, "%zu", (site < SITES_MAX ? site : 0) << 16 | fixed);
    } else {
        description = COMPUTE(pass, code, 32, "mad.lo.u32", "%s, %d, %u", pass_caller(pass), SITES_MAX, fixed);
    }
    return entries->early ? COMPUTE(pass, code, 32, "or.b32", "%s, %s", entries->early, description) : description;
}

static const char *is_last_entry(struct pass *pass, struct arena_text *code, const char *rate) {
    return COMPUTE(pass, code, PREDICATE, "setp.le.u32", "%s, 1",
                   COMPUTE(pass, code, 32, "and.b32", "%s, %d", rate, ENTRIES_MAX));
}

static void list_entry(const struct entries *entries, struct arena_text *code, const struct entry *entry) {
    struct pass *pass = entries->pass;
    size_t at = LIST_HEADER + (size_t)(entry - entries->group) * LIST_ENTRY;
    const char *description = describe(entries, code, &entry->access);
    if (entry->counts_down) {
        const char *last =
            COMPUTE(pass, code, 32, "selp.b32", "%d, 0, %s", IS_LAST, is_last_entry(pass, code, entry->rate));
        description = COMPUTE(pass, code, 32, "or.b32", "%s, %s", last, description);
    }
    const char *rate = entry->is_active
                           ? COMPUTE(pass, code, 32, "selp.b32", "%s, 0, %s", entry->rate, entry->is_active)
                           : entry->rate;
    const char *address = COMPUTE(pass, code, 64, "add.s64", "%s, %d", entry->base, offset_of(entry));
    EMIT(pass, code,
         "st.local.b64 [cudacheck_list+%zu], %s;\nst.local.b32 [cudacheck_list+%zu], %s;\nst.local.b32 "
         "[cudacheck_list+%zu], %s;",
         at, address, at + 8, description, at + 12, rate);
}

/* The low bits of a rate count how often the thread may still come here for it. */
static void count_down(struct pass *pass, struct arena_text *code, const char *rate, const char *is_sampled) {
    const char *is_last = is_last_entry(pass, code, rate);
    EMIT(pass, code, "@%s selp.b32 %s, 0, %s, %s;", is_sampled, rate, COMPUTE(pass, code, 32, "sub.u32", "%s, 1", rate),
         is_last);
}

/* The call gets a list in local memory, so that no address holds a register across it. */
void entries_flush(struct entries *entries) {
    struct pass *pass = entries->pass;
    if (!entries->count) return;
    if (!entries->has_list)
        EMIT(pass, &pass->function->declarations, ".local .align 8 .b8 cudacheck_list[%d];",
             LIST_HEADER + ENTRIES_GROUPED * LIST_ENTRY);
    entries->has_list = true;
    struct arena_text *code = &entries->group[entries->count - 1].access.instruction->after;
    const char *is_sampled[ENTRIES_GROUPED] = {0}; /* for each rate, at its first entry */
    const char *is_any = NULL;
    for (size_t i = 0; i < entries->count; i++) {
        size_t first = 0;
        while (entries->group[first].rate != entries->group[i].rate) first++;
        if (needs_test(entries, &entries->group[i]))
            is_sampled[first] = either(pass, code, is_sampled[first], test(entries, code, &entries->group[i]));
    }
    for (size_t i = 0; i < entries->count; i++)
        is_any = is_sampled[i] ? either(pass, code, is_any, is_sampled[i]) : is_any;
    const char *done = ptx_temporary(pass->function, TEMPORARY_LABEL);
    EMIT(pass, code,
         "@!%s bra %s;\nst.local.b64 [cudacheck_list], %s;\nst.local.b32 [cudacheck_list+8], %s;\nst.local.b32 "
         "[cudacheck_list+12], %s;",
         is_any, done, entries->cells, entries->last_cell, entries->salt);
    for (size_t i = 0; i < entries->count; i++) list_entry(entries, code, &entries->group[i]);
    for (size_t i = 0; i < entries->count; i++) {
        if (is_sampled[i] && entries->group[i].counts_down)
            count_down(pass, code, entries->group[i].rate, is_sampled[i]);
    }
    YIELDING_CALL(pass, code, NULL, "cudacheck_enter, (%s, %zu)", COMPUTE(pass, code, 32, "mov.u32", "cudacheck_list"),
                  entries->count * LIST_ENTRY);
    EMIT(pass, code, "%s:", done);
    entries->count = 0;
}

static const char *both(struct pass *pass, struct arena_text *code, const char *a, const char *b) {
    const char *copy = COMPUTE(pass, code, PREDICATE, "setp.eq.and.u32", "0, 0, %s", b);
    return a ? COMPUTE(pass, code, PREDICATE, "and.pred", "%s, %s", a, copy) : copy;
}

/* Its registers can change before the group ends. */
static void copy_operands(struct pass *pass, struct arena_text *code, struct entry *entry) {
    const struct ptx_access *access = &entry->access;
    bool is_narrow = access->address->kind == OPERAND_REGISTER && access->address->reg->bits == 32;
    entry->base = COMPUTE(pass, code, 64, is_narrow ? "cvt.u64.u32" : "mov.u64", "%s",
                          ptx_spelled(pass->function, access->address, NULL));
    if (ptx_is_guarded(access->instruction))
        entry->is_active = both(pass, code, NULL, ptx_operand_text(pass->function, &access->instruction->guard));
    if (access->is_waived)
        entry->is_active =
            both(pass, code, entry->is_active,
                 TEXT(pass, "%s%s", access->is_waived->sign ? "" : "!", access->is_waived->reg->spelling));
    if (!access->size)
        entry->is_active = both(
            pass, code, entry->is_active,
            COMPUTE(pass, code, PREDICATE, "setp.ne.u32", "%s, 0", ptx_operand_text(pass->function, access->count)));
}

void entries_add(struct entries *entries, const struct ptx_access *access, size_t rate) {
    struct pass *pass = entries->pass;
    struct ptx_instruction *instruction = access->instruction;
    const struct ptx_instruction *first = entries->count ? entries->group->access.instruction : instruction;
    if (entries->count == ENTRIES_GROUPED || first->block != instruction->block ||
        instruction - first > GROUP_LENGTH_MAX)
        entries_flush(entries);
    bool repeats = entries_may_repeat(pass, instruction);
    const char **kept = &(repeats ? entries->countdowns : entries->rates)[rate];
    if (!*kept)
        *kept = rate && access->op == ACCESS_READ && pass->function->symbol->is_kernel ? rate_of_block(entries, rate)
                                                                                       : rate_of(pass, rate);
    struct entry *entry = &entries->group[entries->count++];
    *entry = (struct entry){*access, .rate = *kept, .counts_down = repeats};
    struct arena_text code = {0};
    copy_operands(pass, &code, entry);
    for (enum ptx_version version = 0; version < VERSION_COUNT; version++)
        arena_add(pass->function->arena, &instruction->before[version], "%s", code.chars);
}
