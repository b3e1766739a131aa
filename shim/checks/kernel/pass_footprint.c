/* Has the kernel enter what it reads and writes in its footprint (state/footprint.h).
 *
 * An access is entered if the hash of its line is below a rate that the host gives for its class. The tests of
 * neighbouring accesses share one branch, which comes after the last of them so that their loads overlap as before. */
#include "checks/kernel/bounds.h"
#include "checks/kernel/device_abi.h"

/* Their addresses all take registers at once. */
enum { GROUP_MAX = 8, GROUP_LENGTH_MAX = 64 };

/* The widest access of one thread that has no holes and stays in one line. */
enum { EXACT_BYTES_MAX = 32, SITES_MAX = 1 << 16 };

/* A line's address times this moves on by the golden ratio, which spreads a sample evenly. */
#define LINE_HASH "0x0278dde7"

#define IS_FLAG "volatile relaxed acquire release mmio cv"

struct entry {
    const char *address, *is_sampled;
    const char *description; /* see cudacheck_touch in footprint.ptx */
    const char *countdown;   /* its rate, if each entry uses some of that up */
};

struct recorder {
    struct pass *pass;
    bool *is_read; /* by register */
    const char *cells, *last_cell, *salt;
    const char *early; /* CELL_IS_EARLY or 0; null if that is not followed */
    const char *countdowns[RATES_MAX];

    struct entry group[GROUP_MAX];
    size_t count;
    struct ptx_instruction *first, *last;
};

static unsigned habits_of(const struct ptx_program *program) {
    unsigned habits = 0;
    for (size_t i = 0; i < program->function_count; i++) {
        FOR_EACH_INSTRUCTION(each, program->functions[i]) {
            bool orders = (ptx_is(each, "membar fence") && !ptx_has(each, "proxy")) ||
                          (ptx_is(each, "ld st atom red") && ptx_has(each, "acquire release acq_rel"));
            if (orders && !ptx_has(each, "cta cluster")) habits |= HABIT_FENCES;
            if (ptx_is(each, "membar fence atom red") && ptx_has(each, "sys")) habits |= HABIT_FENCES_SYSTEM;
            if (ptx_is(each, "griddepcontrol.wait")) habits |= HABIT_AWAITS_PREDECESSOR;
        }
    }
    return habits;
}

static bool only_kernel_awaits(const struct pass *pass) {
    for (size_t i = 0; i + 1 < pass->program->function_count; i++) {
        FOR_EACH_INSTRUCTION(each, pass->program->functions[i]) {
            if (ptx_is(each, "griddepcontrol.wait")) return false;
        }
    }
    return pass->out->habits & HABIT_AWAITS_PREDECESSOR;
}

static void mark_read(bool *is_read, const struct ptx_operand *operand) {
    if (operand->kind == OPERAND_REGISTER) is_read[operand->reg->index] = true;
    for (size_t i = 0; operand->kind == OPERAND_LIST && i < operand->count; i++) mark_read(is_read, &operand->items[i]);
}

static bool *find_read_registers(struct ptx_function *function) {
    bool *is_read = arena_alloc(function->arena, function->register_count + 1, sizeof *is_read);
    FOR_EACH_INSTRUCTION(each, function) {
        for (size_t i = each->has_results; i < each->operand_count; i++) mark_read(is_read, &each->operands[i]);
    }
    return is_read;
}

static bool may_repeat(const struct pass *pass, const struct ptx_instruction *instruction) {
    return instruction->block->may_repeat || !pass->function->symbol->is_kernel;
}

/* False for memory that no other kernel can name. */
static bool find_origin(struct pass *pass, const struct ptx_access *access, struct access_class *class) {
    struct ptx_origin origin = origins_get(pass->origins, access->address);
    const struct ptx_root *root = origin.varies ? NULL : origin.root;
    if (ptx_is_on_chip(access->space)) return false;
    if (root && root->variable) {
        const char *spelling = root->variable->spelling;
        const size_t *index = arena_map_get(&pass->program->dropped, spelling, strlen(spelling));
        *class = (struct access_class){FROM_VARIABLE, .index = index ? *index : 0};
        return index;
    }
    bool is_argument = root && pass->function->symbol->is_kernel;
    *class = (struct access_class){is_argument ? FROM_ARGUMENT : FROM_ANYWHERE,
                                   .index = is_argument ? bounds_root(pass, root) : 0};
    return true;
}

static struct access_class *add_class(struct pass *pass, struct access_class class, enum touch touch) {
    struct rewritten *out = pass->out;
    for (struct access_class *known = out->classes; known < out->classes + out->class_count; known++) {
        if (known->origin == class.origin && known->index == class.index && known->touch == touch) return known;
    }
    class.touch = touch;
    class.rate = class.origin != FROM_ANYWHERE && out->class_count + 1 < RATES_MAX ? out->class_count + 1 : 0;
    struct access_class *added = ARENA_PUSH(pass->function->arena, out->classes, out->class_count);
    *added = class;
    return added;
}

static bool polls(const struct recorder *recorder, const struct ptx_access *access) {
    const struct ptx_instruction *instruction = access->instruction;
    bool fences = recorder->pass->out->habits & HABIT_FENCES;
    bool repeats = may_repeat(recorder->pass, instruction);
    if (ptx_is(instruction, "ld"))
        return ptx_has(instruction, IS_FLAG) || (ptx_has(instruction, "cg") && fences && repeats);
    const struct ptx_register *result =
        ptx_is(instruction, "atom") ? ptx_plain(ptx_item(instruction->operands, 0)) : NULL;
    bool is_used = result && recorder->is_read[result->index];
    recorder->pass->may_return_flag |= is_used;
    return is_used && (fences || instruction->block->may_repeat);
}

static const char *sampling_field(struct pass *pass, struct arena_text *code, size_t offset, unsigned bits) {
    return pass_launch_field(pass, code, offsetof(struct launch_block, sampling) + offset, bits);
}

static const char *rate_of(struct pass *pass, size_t rate) {
    if (!pass->function->symbol->is_kernel)
        return COMPUTE(pass, &pass->function->prologue, 32, "mov.b32", "%%cudacheck_rate");
    return sampling_field(pass, &pass->function->prologue, offsetof(struct sampling, rates) + rate * sizeof(uint32_t),
                          32);
}

static const char *address_of(struct pass *pass, struct arena_text *code, const struct ptx_operand *operand) {
    const char *base = ptx_spelled(pass->function, operand, NULL);
    if (operand->kind == OPERAND_REGISTER && operand->reg->bits == 32)
        base = COMPUTE(pass, code, 64, "cvt.u64.u32", "%s", base);
    return COMPUTE(pass, code, 64, "add.s64", "%s, %d", base, (int32_t)operand->number);
}

static const char *test(const struct recorder *recorder, struct arena_text *code, const struct ptx_access *access,
                        const char *address, const char *rate) {
    struct pass *pass = recorder->pass;
    const char *line = COMPUTE(pass, code, 32, "and.b32", "%s, %d",
                               COMPUTE(pass, code, 32, "cvt.u32.u64", "%s", address), -LINE_BYTES);
    const char *hash = COMPUTE(pass, code, 32, "mad.lo.u32", "%s, " LINE_HASH ", %s", line, recorder->salt);
    const char *is_so = COMPUTE(pass, code, PREDICATE, "setp.lt.u32", "%s, %s", hash, rate);
    if (ptx_is_guarded(access->instruction))
        is_so = COMPUTE(pass, code, PREDICATE, "and.pred", "%s, %s", is_so,
                        ptx_operand_text(pass->function, &access->instruction->guard));
    if (access->is_waived)
        is_so = COMPUTE(pass, code, PREDICATE, "and.pred", "%s, %s%s", is_so, access->is_waived->sign ? "" : "!",
                        access->is_waived->reg->spelling);
    if (!access->size)
        is_so = COMPUTE(pass, code, PREDICATE, "setp.ne.and.u32", "%s, 0, %s",
                        ptx_operand_text(pass->function, access->count), is_so);
    return is_so;
}

/* Of a matrix or a bulk copy only the first byte is entered. */
static bool is_exact(const struct ptx_access *access) {
    return !access->count && access->size <= EXACT_BYTES_MAX && !ptx_is(access->instruction, "wmma");
}

static const char *describe(const struct recorder *recorder, struct arena_text *code, const struct ptx_access *access) {
    struct pass *pass = recorder->pass;
    const struct ptx_location *location = access->instruction->location;
    uint32_t fixed = (is_exact(access) ? access->size : 1) << 8 | (access->op + 1);
    const char *description;
    if (pass->function->symbol->is_kernel || pass_users_line(location)) {
        size_t site = pass_add_site(pass, (struct access_site){location, .op = access->op, .size = access->size});
        description = TEXT(pass, "%zu", (site < SITES_MAX ? site : 0) << 16 | fixed);
    } else {
        description = COMPUTE(pass, code, 32, "mad.lo.u32", "%s, %d, %u", pass_caller(pass), SITES_MAX, fixed);
    }
    return recorder->early ? COMPUTE(pass, code, 32, "or.b32", "%s, %s", recorder->early, description) : description;
}

/* The low bits of a rate count the entries that the thread may still make. */
static void enter(const struct recorder *recorder, struct arena_text *code, const struct entry *entry) {
    struct pass *pass = recorder->pass;
    const char *description = entry->description;
    if (entry->countdown) {
        const char *left = COMPUTE(pass, code, 32, "and.b32", "%s, %d", entry->countdown, ENTRIES_MAX);
        const char *is_last = COMPUTE(pass, code, PREDICATE, "setp.le.u32", "%s, 1", left);
        description = COMPUTE(pass, code, 32, "or.b32", "%s, %s",
                              COMPUTE(pass, code, 32, "selp.b32", "8, 0, %s", is_last), description);
        const char *less = COMPUTE(pass, code, 32, "sub.u32", "%s, 1", entry->countdown);
        EMIT(pass, code, "@%s selp.b32 %s, 0, %s, %s;", entry->is_sampled, entry->countdown, less, is_last);
    }
    EMIT(pass, code, "@%s call cudacheck_touch, (%s, %s, %s, %s);", entry->is_sampled, entry->address, description,
         recorder->cells, recorder->last_cell);
}

static void close_group(struct recorder *recorder) {
    struct pass *pass = recorder->pass;
    if (!recorder->count) return;
    struct arena_text *code = &recorder->last->after;
    const char *is_any = recorder->group[0].is_sampled;
    for (size_t i = 1; i < recorder->count; i++)
        is_any = COMPUTE(pass, code, PREDICATE, "or.pred", "%s, %s", is_any, recorder->group[i].is_sampled);
    const char *done = ptx_temporary(pass->function, TEMPORARY_LABEL);
    EMIT(pass, code, "@!%s bra %s;", is_any, done);
    for (size_t i = 0; i < recorder->count; i++) enter(recorder, code, &recorder->group[i]);
    EMIT(pass, code, "%s:", done);
    recorder->count = 0;
}

static void add_entry(struct recorder *recorder, const struct ptx_access *access, size_t rate) {
    struct pass *pass = recorder->pass;
    struct ptx_instruction *instruction = access->instruction;
    if (recorder->count == GROUP_MAX || (recorder->count && instruction - recorder->first > GROUP_LENGTH_MAX))
        close_group(recorder);
    if (!recorder->count) recorder->first = instruction;
    recorder->last = instruction;
    struct entry *entry = &recorder->group[recorder->count++];
    bool repeats = may_repeat(pass, instruction);
    if (repeats && !recorder->countdowns[rate]) recorder->countdowns[rate] = rate_of(pass, rate);
    entry->countdown = repeats ? recorder->countdowns[rate] : NULL;
    struct arena_text code = {0};
    entry->address = address_of(pass, &code, access->address);
    entry->is_sampled = test(recorder, &code, access, entry->address, repeats ? entry->countdown : rate_of(pass, rate));
    entry->description = describe(recorder, &code, access);
    for (enum ptx_version version = 0; version < VERSION_COUNT; version++)
        arena_add(pass->function->arena, &instruction->before[version], "%s", code.chars);
}

/* An atomic on a byte works on the word around it, whose other bytes it does not change. */
static void add_access(struct recorder *recorder, const struct ptx_access *access) {
    struct pass *pass = recorder->pass;
    struct access_class origin;
    if (!find_origin(pass, access, &origin)) return;
    bool is_poll = polls(recorder, access);
    if (is_poll) add_class(pass, origin, TOUCH_POLL);
    if (access->op == ACCESS_READ && is_poll) return;
    if (access->op == ACCESS_WRITE && ptx_has(access->instruction, IS_FLAG))
        return (void)add_class(pass, origin, TOUCH_SIGNAL);
    struct access_class *class = add_class(pass, origin, (enum touch)access->op);
    bool is_wider = origins_get(pass->origins, access->address).is_aligned_down;
    class->sites++;
    class->repeats |= may_repeat(pass, access->instruction);
    class->is_inexact |= is_wider || !is_exact(access);
    if (!is_wider) add_entry(recorder, access, class->rate);
}

static void begin(struct recorder *recorder) {
    struct pass *pass = recorder->pass;
    struct ptx_function *function = pass->function;
    if (!function->symbol->is_kernel) {
        arena_add(function->arena, &function->more_parameters,
                  ", .reg .b64 %%cudacheck_cells, .reg .b32 %%cudacheck_last_cell, .reg .b32 %%cudacheck_salt, .reg "
                  ".b32 %%cudacheck_rate");
        recorder->cells = "%cudacheck_cells";
        recorder->last_cell = "%cudacheck_last_cell";
        recorder->salt = "%cudacheck_salt";
        return;
    }
    recorder->cells = sampling_field(pass, &function->prologue, offsetof(struct sampling, cells), 64);
    recorder->last_cell = sampling_field(pass, &function->prologue, offsetof(struct sampling, last_cell), 32);
    recorder->salt = sampling_field(pass, &function->prologue, offsetof(struct sampling, salt), 32);
    if (only_kernel_awaits(pass))
        recorder->early = COMPUTE(pass, &function->prologue, 32, "mov.b32", "%d", CELL_IS_EARLY);
}

/* Without optimization an atomic is a function, and the loop that polls with it is its caller's. */
static void add_call(struct recorder *recorder, struct ptx_instruction *call) {
    struct pass *pass = recorder->pass;
    size_t callee = ptx_program_callee(pass->program, call);
    if (callee == pass->program->function_count) return;
    arena_add(pass->function->arena, &call->more_arguments, ", %s, %s, %s, %s", recorder->cells, recorder->last_cell,
              recorder->salt, rate_of(pass, 0));
    const struct ptx_register *result = ptx_is(call + 1, "ld.param") ? ptx_plain(ptx_operand(call + 1, 0)) : NULL;
    if (!call->has_results || !pass->all[callee].may_return_flag || (result && !recorder->is_read[result->index]))
        return;
    pass->may_return_flag = true;
    if (call->block->may_repeat) add_class(pass, (struct access_class){.origin = FROM_ANYWHERE}, TOUCH_POLL);
}

static void add_instruction(struct recorder *recorder, struct ptx_instruction *instruction) {
    struct pass *pass = recorder->pass;
    struct ptx_access accesses[ACCESSES_MAX];
    if (recorder->count && recorder->last->block != instruction->block) close_group(recorder);
    for (size_t i = 0, count = access_list(instruction, accesses); i < count; i++) add_access(recorder, &accesses[i]);
    pass->out->has_descriptors |= access_is_by_descriptor(instruction);
    if (recorder->early && ptx_is(instruction, "griddepcontrol.wait"))
        EMIT(pass, &instruction->after, "%smov.b32 %s, 0;", ptx_guard_text(pass->function, instruction),
             recorder->early);
    if (ptx_is(instruction, "call")) add_call(recorder, instruction);
}

void pass_footprint(struct pass *pass) {
    if (pass == pass->all) pass->out->habits = habits_of(pass->program);
    struct recorder recorder = {pass, .is_read = find_read_registers(pass->function)};
    begin(&recorder);
    FOR_EACH_INSTRUCTION(each, pass->function) add_instruction(&recorder, each);
    close_group(&recorder);
}

_Static_assert(ACCESS_READ == (int)TOUCH_READ && ACCESS_WRITE == (int)TOUCH_WRITE && ACCESS_ATOMIC == (int)TOUCH_ATOMIC,
               "an access is a touch");
