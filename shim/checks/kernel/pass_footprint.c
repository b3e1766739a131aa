/* Sorts a kernel's accesses to global memory into classes, by where their pointers come from and by what they do, and
 * has it enter them in its footprint (state/footprint.h). Those to flags are not entered. */
#include "checks/kernel/bounds.h"
#include "checks/kernel/entries.h"
#include "ptx/steering.h"

#define IS_FLAG "volatile relaxed acquire release mmio cv"

struct recorder {
    struct pass *pass;
    struct entries entries;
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
            if (ptx_is(each, "griddepcontrol.launch_dependents")) habits |= HABIT_RELEASES_SUCCESSOR;
        }
    }
    return habits;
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
    for (size_t i = 0; i < out->class_count; i++) {
        struct access_class *known = &out->classes[i];
        if (known->origin == class.origin && known->index == class.index && known->touch == touch) return known;
    }
    class.touch = touch;
    class.rate = class.origin != FROM_ANYWHERE && pass->function->symbol->is_kernel && out->class_count + 1 < RATES_MAX
                     ? out->class_count + 1
                     : 0;
    struct access_class *added = ARENA_PUSH(pass->function->arena, out->classes, out->class_count);
    *added = class;
    return added;
}

static bool is_observed(const struct recorder *recorder, const struct ptx_instruction *instruction) {
    const struct ptx_register *result =
        ptx_is(instruction, "atom") ? ptx_plain(ptx_item(instruction->operands, 0)) : NULL;
    return result && recorder->pass->users[result->index].count;
}

static bool polls(const struct recorder *recorder, const struct ptx_access *access) {
    const struct ptx_instruction *instruction = access->instruction;
    bool fences = recorder->pass->out->habits & HABIT_FENCES;
    bool repeats = entries_may_repeat(recorder->pass, instruction);
    if (ptx_is(instruction, "ld"))
        return ptx_has(instruction, IS_FLAG) || (ptx_has(instruction, "cg") && fences && repeats);
    return is_observed(recorder, instruction) && (fences || instruction->block->may_repeat);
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
    bool may_signal = pass->out->habits & HABIT_FENCES || ptx_has(access->instruction, "exch");
    if (access->op == ACCESS_ATOMIC && may_signal) add_class(pass, origin, TOUCH_SIGNAL);
    struct access_class *class = add_class(pass, origin, (enum touch)access->op);
    class->is_observed |= is_observed(recorder, access->instruction);
    pass->may_return_flag |= is_observed(recorder, access->instruction);
    bool is_wider = origins_get(pass->origins, access->address).is_aligned_down;
    class->sites++;
    class->repeats |= entries_may_repeat(pass, access->instruction);
    class->is_inexact |= is_wider || !entries_are_exact(access);
    if (!is_wider) entries_add(&recorder->entries, access, class->rate);
}

static void add_wait(struct recorder *recorder, struct ptx_instruction *wait) {
    recorder->pass->may_await_predecessor = true;
    entries_note_wait(&recorder->entries, wait);
}

/* Without optimization an atomic is a function, and the loop that polls with it is its caller's. */
static void add_call(struct recorder *recorder, struct ptx_instruction *call) {
    struct pass *pass = recorder->pass;
    size_t callee = ptx_program_callee(pass->program, call);
    if (callee == pass->program->function_count) return;
    entries_pass_to(&recorder->entries, call);
    if (pass->all[callee].may_await_predecessor) add_wait(recorder, call);
    const struct ptx_register *result = ptx_is(call + 1, "ld.param") ? ptx_plain(ptx_operand(call + 1, 0)) : NULL;
    if (!call->has_results || !pass->all[callee].may_return_flag ||
        (result && !recorder->pass->users[result->index].count))
        return;
    pass->may_return_flag = true;
    if (call->block->may_repeat) add_class(pass, (struct access_class){.origin = FROM_ANYWHERE}, TOUCH_POLL);
}

static void add_instruction(struct recorder *recorder, struct ptx_instruction *instruction) {
    struct pass *pass = recorder->pass;
    struct ptx_access accesses[ACCESSES_MAX];

    for (size_t i = 0, count = access_list(instruction, accesses); i < count; i++) add_access(recorder, &accesses[i]);
    pass->out->has_descriptors |= access_is_by_descriptor(instruction);
    if (ptx_is(instruction, "griddepcontrol.wait")) add_wait(recorder, instruction);
    if (ptx_is(instruction, "call")) add_call(recorder, instruction);
}

void pass_footprint(struct pass *pass) {
    if (pass == pass->all) pass->out->habits = habits_of(pass->program);
    if (pass->function->symbol->is_kernel && steering_follows_data(pass->function))
        pass->out->habits |= HABIT_FOLLOWS_DATA;
    struct recorder recorder = {.pass = pass};
    entries_begin(&recorder.entries, pass,
                  pass->function->symbol->is_kernel && pass->out->habits & HABIT_AWAITS_PREDECESSOR);
    FOR_EACH_INSTRUCTION(each, pass->function) add_instruction(&recorder, each);
    entries_flush(&recorder.entries);
}

_Static_assert(ACCESS_READ == (int)TOUCH_READ && ACCESS_WRITE == (int)TOUCH_WRITE && ACCESS_ATOMIC == (int)TOUCH_ATOMIC,
               "an access is a touch");
