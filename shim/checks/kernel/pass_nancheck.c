/* Finds the stores of a NaN by a thread that has not been given one.
 *
 * Each thread tests the floats that come into its arithmetic. A NaN can also be made by one thread and stored by
 * another, so a thread that hands its own on says so, and the host then counts the stores of those that relay one. */
#include <inttypes.h>

#include "checks/kernel/passes.h"
#include "ptx/floats.h"

struct watcher {
    struct pass *pass;
    struct ptx_floats *floats;
    const char *was_given; /* a predicate */
};

/* A predicate that holds if `earlier` does, which can be null, or if the register holds a NaN. */
static const char *test(struct pass *pass, struct arena_text *code, const struct ptx_register *reg,
                        enum float_format format, const char *earlier) {
    uint64_t bytes = reg->declaration->size;
    const char *words[2] = {0};
    if (bytes < float_bytes(format) || bytes > sizeof(uint64_t)) return earlier;
    if (format == FLOAT_DOUBLE) {
        words[0] = COMPUTE(pass, code, 64, "mov.b64", "%s", reg->spelling);
    } else if (bytes == sizeof(uint64_t)) {
        for (size_t i = 0; i < COUNT_OF(words); i++) words[i] = ptx_temporary(pass->function, TEMPORARY_32);
        EMIT(pass, code, "mov.b64 {%s, %s}, %s;", words[0], words[1], reg->spelling);
    } else {
        words[0] = bytes == 2 ? COMPUTE(pass, code, 32, "mov.b32", "{%s, %s}", reg->spelling, reg->spelling)
                              : COMPUTE(pass, code, 32, "mov.b32", "%s", reg->spelling);
    }
    for (size_t i = 0; i < COUNT_OF(words) && words[i]; i++) {
        const char *word = words[i];
        if (format < FLOAT_SINGLE) {
            word = COMPUTE(pass, code, 32, "and.b32", "%s, 0x7fff7fff", word);
            word =
                COMPUTE(pass, code, 32, "add.u32", "%s, %s", word, format == FLOAT_HALF ? "0x03ff03ff" : "0x007f007f");
            word = COMPUTE(pass, code, 32, "and.b32", "%s, 0x80008000", word);
        }
        const char *opcode = TEXT(pass, "setp.%s%s.%s", format < FLOAT_SINGLE ? "ne" : "nan", earlier ? ".or" : "",
                                  format == FLOAT_DOUBLE   ? "f64"
                                  : format == FLOAT_SINGLE ? "f32"
                                                           : "u32");
        earlier = COMPUTE(pass, code, PREDICATE, opcode, "%s, %s%s%s", word, format < FLOAT_SINGLE ? "0" : word,
                          earlier ? ", " : "", earlier ? earlier : "");
    }
    return earlier;
}

static void watch_input(struct ptx_instruction *definition, const struct ptx_register *reg, enum float_format format,
                        void *data) {
    const struct watcher *watcher = data;
    const char *is_so = test(watcher->pass, &definition->after, reg, format, watcher->was_given);
    EMIT(watcher->pass, &definition->after, "mov.pred %s, %s;", watcher->was_given, is_so);
}

/* The values that it puts into memory or gives to another lane, or null. */
static const struct ptx_operand *handed_on(const struct ptx_instruction *instruction) {
    if (ptx_is(instruction, "st stmatrix wmma.store red shfl")) return ptx_operand(instruction, 1);
    if (!ptx_is(instruction, "atom")) return NULL;
    return ptx_operand(instruction, ptx_has(instruction, "cas") ? 3 : 2);
}

static bool may_be_global(const struct ptx_instruction *instruction) {
    enum ptx_space space = ptx_space_of(instruction, 0);
    return !ptx_is(instruction, "shfl") && (space == SPACE_GLOBAL || space == SPACE_GENERIC);
}

/* The format of the values that the kernel and its functions compute and hand on, or FLOAT_NONE. */
static enum float_format relayed_format(const struct pass *pass) {
    enum float_format format = FLOAT_NONE;
    for (size_t i = 0; i < pass->program->function_count; i++) {
        FOR_EACH_INSTRUCTION(each, pass->program->functions[i]) {
            const struct ptx_operand *values = handed_on(each);
            if (!values || ptx_space_of(each, 0) == SPACE_GLOBAL) continue;
            enum float_format its = floats_computed(pass->all[i].floats, ptx_item(values, 0));
            if (its && (!format || (its < format && !ptx_is(each, "shfl")))) format = its;
        }
    }
    return format;
}

/* No call can come among the stores of another's arguments. */
static struct ptx_instruction *start_of_call(struct ptx_instruction *store) {
    while (store->position > store->block->start && ptx_space_of(store, 0) == SPACE_PARAM &&
           (ptx_is(store - 1, "st.param") || store[-1].opcode[0] == '.'))
        store--;
    return store;
}

static const char *is_global(struct pass *pass, struct arena_text *code, struct ptx_instruction *store) {
    struct ptx_access accesses[ACCESSES_MAX];
    bool is_generic = may_be_global(store) && access_list(store, accesses) && accesses->space == SPACE_GENERIC;
    if (is_generic && ptx_plain(accesses->address) && accesses->address->reg->bits == 64)
        return COMPUTE(pass, code, PREDICATE, "isspacep.global", "%s", accesses->address->reg->spelling);
    return COMPUTE(pass, code, PREDICATE, "setp.ne.u32", "%d, 0", may_be_global(store));
}

/* The same as `test`, but a constant NAN is meant. */
static const char *test_stored(const struct watcher *watcher, struct arena_text *code, const struct ptx_register *reg,
                               enum float_format format, const char *earlier) {
    struct pass *pass = watcher->pass;
    uint64_t marker = floats_marker(watcher->floats, reg);
    unsigned bits = marker >> 32 ? 64 : 32;
    if (!marker || float_bytes(format) * 8 != bits || reg->declaration->size * 8 != bits)
        return test(pass, code, reg, format, earlier);
    const char *is_so =
        COMPUTE(pass, code, PREDICATE, TEXT(pass, "setp.ne.and.b%u", bits), "%s, 0x%" PRIx64 ", %s",
                ptx_compute(pass->function, code, ptx_kind_for(bits), TEXT(pass, "mov.b%u", bits), "%s", reg->spelling),
                marker, test(pass, code, reg, format, NULL));
    return earlier ? COMPUTE(pass, code, PREDICATE, "or.pred", "%s, %s", is_so, earlier) : is_so;
}

static void watch_store(struct watcher *watcher, struct ptx_instruction *store, const struct ptx_operand *values) {
    struct pass *pass = watcher->pass;
    struct arena_text code = {0};
    const char *is_nan = NULL;
    bool is_own = true;
    for (size_t i = 0; i < ptx_item_count(values); i++) {
        const struct ptx_operand *value = ptx_item(values, i);
        enum float_format format = floats_computed(watcher->floats, value);
        if (format) floats_visit_inputs(watcher->floats, value, format, watch_input, watcher);
        if (!format && pass->relayed && may_be_global(store) && floats_may_be_input(watcher->floats, value)) {
            format = floats_type(store, 0) ? floats_type(store, 0) : pass->relayed;
            is_own = false;
        }
        if (format) is_nan = test_stored(watcher, &code, value->reg, format, is_nan);
    }
    if (!is_nan) return;
    const char *done = ptx_temporary(pass->function, TEMPORARY_LABEL);
    EMIT(pass, &code, "@!%s bra %s;", pass_and_guard(pass, &code, is_nan, store), done);
    const char *is_stored = is_global(pass, &code, store);
    const char *kind =
        COMPUTE(pass, &code, 32, "selp.b32", "%d, %d, %s", VIOLATION_NAN_STORED, VIOLATION_NAN_MADE, is_stored);
    const char *relayed =
        COMPUTE(pass, &code, 32, "selp.b32", "%d, 0, %s", pass->relayed ? VIOLATION_NAN_RELAYED : 0, is_stored);
    kind = is_own ? COMPUTE(pass, &code, 32, "selp.b32", "%s, %s, %s", relayed, kind, watcher->was_given) : relayed;
    const char *site = pass_site(pass, &code, 0, ptx_is(store, "atom red") ? ACCESS_ATOMIC : ACCESS_WRITE,
                                 pass_place(pass, store, NULL));
    site = COMPUTE(pass, &code, 32, "mad.lo.u32", "%s, %u, %s", kind, 1U << SITE_KIND, site);
    pass_report(pass, &code, COMPUTE(pass, &code, PREDICATE, "setp.ne.u32", "%s, 0", kind), site, ptx_size_of(store),
                "0");
    EMIT(pass, &code, "%s:", done);
    pass_insert(pass, start_of_call(store), &code);
}

void pass_nancheck(struct pass *pass) {
    if (pass->out->omissions[OMITS_NANS]) return;
    for (size_t i = 0; pass == pass->all && i < pass->program->function_count; i++)
        pass->all[i].floats = floats_of(pass->all[i].function);
    pass->relayed = pass == pass->all ? relayed_format(pass) : pass->all->relayed;
    struct watcher watcher = {pass, pass->floats,
                              COMPUTE(pass, &pass->function->prologue, PREDICATE, "setp.ne.u32", "0, 0")};
    FOR_EACH_INSTRUCTION(each, pass->function) {
        for (size_t i = 1; floats_operand(each, 0) && i < each->operand_count; i++) {
            if (floats_operand(each, i))
                floats_visit_inputs(watcher.floats, &each->operands[i], floats_operand(each, i), watch_input, &watcher);
        }
        if (handed_on(each)) watch_store(&watcher, each, handed_on(each));
    }
}
