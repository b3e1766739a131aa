/* Random rules, spelled in random ways, and random findings, beside a naive reading of docs/ci.md. */
#include <ctype.h>
#include <stdio.h>
#include <sys/mman.h>

#include "../property.h"
#include "report/suppressions.h"
#include "util/scratch.h"
#include "util/text.h"

enum { SEEDS = 1500, RULES = 8, TERMS_MAX = 3, FINDINGS = 12, VALUES = 3, LAUNCHES_MAX = 2 };

/* Each value has up to two spellings that a rule may use. A finding holds the first. */
static const struct field {
    const char *name;
    bool ignores_case, is_path;
    const char *values[VALUES][2];
} fields[FIELD_COUNT] = {
    [FIELD_ID] = {"id", true, false, {{"38e0a057bc01ad9d"}, {"38e0ffffffffffff"}, {"0000000000000abc"}}},
    [FIELD_KIND] = {"kind", true, false, {{"leak"}, {"api-error"}, {"device-fault"}}},
    [FIELD_CAUSE] = {"cause", true, false, {{"double-free"}, {"out-of-range"}, {"out-of-memory"}}},
    [FIELD_CALL] = {"call", true, false, {{"cudaMalloc"}, {"cudaMallocAsync"}, {"cuMemFree"}}},
    [FIELD_ERROR] = {"error",
                     true,
                     false,
                     {{"cudaErrorInvalidValue", "1"}, {"cudaErrorNoDevice", "100"}, {"CUDA_ERROR_ASSERT", "710"}}},
    [FIELD_KERNEL] = {"kernel", false, false, {{"void f<1, 2>(int*)", "f<1, 2>"}, {"a::F(int)", "a::F"}, {"f"}}},
    [FIELD_TEST] = {"test", false, false, {{"t.py::a[2-4] (call)", "t.py::a[2-4]"}, {"it's \"#1\"?"}, {"a\\b"}}},
    [FIELD_PROGRAM] = {"program", false, true, {{"/usr/bin/python3"}, {"build/my app"}, {"App"}}},
    [FIELD_FUNCTION] = {"function", false, false, {{"main"}, {"Pool::grow"}, {"operator[]"}}},
    [FIELD_FILE] = {"file", false, true, {{"/work/src/pool.cu"}, {"src/Pool.cu"}, {"/work/old_src/pool.cu"}}},
    [FIELD_MODULE] = {"module", false, true, {{"/lib/libvendor.so"}, {"/work/app"}, {"/work/lib/app"}}},
};

enum { ANY_TEXT = -1, ANY_CHARACTER = -2 };

struct term {
    enum rule_field field;
    int glob[64]; /* characters and wildcards, and then a 0 */
};

struct model_rule {
    struct term terms[TERMS_MAX];
    size_t count;
};

/* For each field, which of its values a finding holds. */
struct facts {
    bool holds[FIELD_COUNT][VALUES];
};

static bool glob_fits(const int *glob, const char *text, bool ignores_case) {
    if (*glob == ANY_TEXT)
        return glob_fits(glob + 1, text, ignores_case) || (*text && glob_fits(glob, text + 1, ignores_case));
    if (!*glob || !*text) return !*glob && !*text;
    bool same = *glob == ANY_CHARACTER || *glob == *text || (ignores_case && tolower(*glob) == tolower(*text));
    return same && glob_fits(glob + 1, text + 1, ignores_case);
}

static bool value_fits(const struct term *term, size_t value) {
    const struct field *field = &fields[term->field];
    for (size_t i = 0; i < 2 && field->values[value][i]; i++) {
        const char *text = field->values[value][i];
        for (const char *tail = text; *tail; tail++) {
            bool may_start = tail == text || (field->is_path && tail[-1] == '/');
            if (may_start && glob_fits(term->glob, tail, field->ignores_case)) return true;
        }
    }
    return false;
}

static bool rule_fits(const struct model_rule *rule, const struct facts *facts) {
    for (const struct term *term = rule->terms; term < rule->terms + rule->count; term++) {
        size_t held = 0;
        size_t fitting = 0;
        for (size_t value = 0; value < VALUES; value++) {
            held += facts->holds[term->field][value];
            fitting += facts->holds[term->field][value] && value_fits(term, value);
        }
        if (!fitting || (term->field == FIELD_KERNEL && fitting < held)) return false;
    }
    return true;
}

/* A value or its tail, with a few characters changed. */
static struct term changed_value(void) {
    struct term term = {pick(FIELD_COUNT)};
    const char *const *spellings = fields[term.field].values[pick(VALUES)];
    const char *text = spellings[spellings[1] && pick(2)];
    if (pick(4) == 0) text += pick(strlen(text));
    for (int *out = term.glob; *text; text++) {
        size_t choice = pick(40);
        *out++ = choice == 0 ? ANY_TEXT : choice == 1 ? ANY_CHARACTER : choice == 2 ? toupper(*text) : *text;
        if (choice == 0) text += pick(strlen(text));
    }
    return term;
}

/* For a closed field, a glob that fits no value would be refused. */
static struct term random_term(void) {
    for (;;) {
        struct term term = changed_value();
        for (size_t value = 0; value < VALUES; value++) {
            if (term.field > FIELD_ERROR || value_fits(&term, value)) return term;
        }
    }
}

static void put_term(FILE *file, const struct term *term) {
    static const char *const quotes[] = {"", "\"", "'"};
    const char *quote = PICK(quotes);
    bool quotes_all = pick(2);
    fputs(quotes_all ? quote : "", file);
    for (const char *at = fields[term->field].name; *at; at++) fputc(pick(4) ? *at : toupper(*at), file);
    fprintf(file, "=%s", quotes_all ? "" : quote);
    for (const int *at = term->glob; *at; at++) {
        bool is_special = *at > 0 && (strchr("*?[\\", *at) || strchr(*quote ? quote : "\"' ", *at));
        if (is_special || (*at > 0 && pick(20) == 0)) fputc('\\', file);
        fputc(*at == ANY_TEXT ? '*' : *at == ANY_CHARACTER ? '?' : *at, file);
    }
    fputs(quote, file);
}

static void refuse(const char *problem) { cr_assert_fail("seed %u: %s", property_seed, problem); }

static struct suppressions spelled_and_read(const struct model_rule model[RULES]) {
    static const char *const ends[] = {"\n", "\r\n", "\r", " \n", "\n\n", "\t# kind=* '\r\n", "\n \t\n# a\n"};
    static const char *const blanks[] = {" ", "\t", "  \t"};
    FILE *file = fdopen(memfd_create("rules", 0), "w");
    for (size_t i = 0; i < RULES; i++) {
        fputs(pick(4) ? "" : BYTE_ORDER_MARK, file);
        for (size_t k = 0; k < model[i].count; k++) {
            fputs(k || pick(4) == 0 ? PICK(blanks) : "", file);
            put_term(file, &model[i].terms[k]);
        }
        fputs(i < RULES - 1 || pick(2) ? PICK(ends) : "", file);
    }
    fflush(file);
    struct suppressions rules = {0};
    suppressions_read(&rules, scratch_printf("/proc/self/fd/%d", fileno(file)), refuse);
    fclose(file);
    return rules;
}

/* Null at times, unless it is needed. */
static const char *random_value(struct facts *facts, enum rule_field field, bool is_needed) {
    size_t value = pick(VALUES + !is_needed);
    if (value == VALUES) return NULL;
    facts->holds[field][value] = true;
    return fields[field].values[value][0];
}

static struct stack random_stack(struct facts *facts) {
    struct stack stack = {scratch_alloc(sizeof *stack.frames), pick(3) == 0};
    if (!stack.count) return stack;
    stack.frames->function = random_value(facts, FIELD_FUNCTION, false);
    stack.frames->file = random_value(facts, FIELD_FILE, false);
    stack.frames->module = random_value(facts, FIELD_MODULE, false);
    return stack;
}

static struct finding random_finding(struct facts *facts) {
    struct finding finding = {.severity = pick(SEVERITY_COUNT), .launch_count = pick(LAUNCHES_MAX + 1)};
    snprintf(finding.id, sizeof finding.id, "%s", random_value(facts, FIELD_ID, true));
    finding.kind = random_value(facts, FIELD_KIND, true);
    finding.cause = random_value(facts, FIELD_CAUSE, false);
    finding.call = random_value(facts, FIELD_CALL, false);
    finding.error.name = random_value(facts, FIELD_ERROR, false);
    for (size_t i = 0; i < VALUES; i++) {
        if (facts->holds[FIELD_ERROR][i]) finding.error.code = (int)strtol(fields[FIELD_ERROR].values[i][1], NULL, 10);
    }
    finding.origin.test = random_value(facts, FIELD_TEST, false);
    finding.origin.program = random_value(facts, FIELD_PROGRAM, false);
    finding.origin.script = random_value(facts, FIELD_PROGRAM, false);
    finding.stack = random_stack(facts);
    if (!finding.launch_count) finding.kernel = random_value(facts, FIELD_KERNEL, false);
    finding.launches = scratch_alloc(LAUNCHES_MAX * sizeof *finding.launches);
    for (struct blamed_launch *launch = finding.launches; launch < finding.launches + finding.launch_count; launch++) {
        launch->kernel = random_value(facts, FIELD_KERNEL, true);
        launch->stack = random_stack(facts);
        launch->graph_stack = random_stack(facts);
        launch->location.stack = random_stack(facts);
    }
    return finding;
}

/* Returns how many rules matched. */
static size_t compare(struct suppressions *rules, const struct model_rule *model) {
    struct facts facts = {0};
    struct finding finding = random_finding(&facts);
    bool is_suppressed = suppressions_match(rules, &finding);
    size_t matches = 0;
    for (struct rule *rule = rules->first; rule; rule = rule->next, model++) {
        bool fits = finding.severity != SEVERITY_NOTE && rule_fits(model, &facts);
        HOLDS(rule->has_matched == fits, "the rule is %s", rule->text);
        matches += fits;
        rule->has_matched = false;
    }
    HOLDS(is_suppressed == (matches > 0), "%zu match", matches);
    return matches;
}

Test(suppressions_model, agree_with_a_naive_matcher_however_they_are_spelled) {
    size_t matches = 0;
    FOR_EACH_SEED(SEEDS) {
        struct model_rule model[RULES];
        for (struct model_rule *rule = model; rule < model + RULES; rule++) {
            rule->count = pick(2) ? 1 : 1 + pick(TERMS_MAX);
            for (size_t i = 0; i < rule->count; i++) rule->terms[i] = random_term();
        }
        for (int spelling = 0; spelling < 3; spelling++) {
            struct suppressions rules = spelled_and_read(model);
            HOLDS(rules.count == RULES, "%zu were read", rules.count);
            for (int i = 0; i < FINDINGS; i++) matches += compare(&rules, model);
        }
        scratch_reset();
    }
    cr_assert_gt(matches, SEEDS * FINDINGS);
}

Test(suppressions_model, a_glob_is_refused_only_if_no_value_can_match) {
    static const struct {
        enum rule_field field;
        const char *can[6], *never[6];
    } cases[] = {
        {FIELD_ID,
         {"*", "38E0*", "???????????????[]a]", "[[:xdigit:]]*\\f", "[!0-9]*"},
         {"g*", "?????????????????*", "38e0", "[x-z]*", "[a*"}},
        {FIELD_KIND, {"LEAK", "*-*", "[hl]*"}, {"leaks", "leak?", "mem*"}},
        {FIELD_CAUSE, {"pageable-copy", "out-of-*"}, {"leak", "out_of_*"}},
        {FIELD_CALL, {"cudamalloc", "cuMemcpy*", "cudaLaunchKernel"}, {"cublas*", "*_ptsz", "cudaMaloc"}},
        {FIELD_ERROR,
         {"7??", "699", "*OUT_OF_MEMORY", "unknown"},
         {"0", "cudaSuccess", "-1", "0x2", "cudaMemcpyDefault"}},
        {FIELD_KERNEL, {"anything"}},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        for (const char *const *glob = cases[i].can; *glob; glob++)
            cr_assert_null(suppressions_why_never(cases[i].field, *glob), "%s", *glob);
        for (const char *const *glob = cases[i].never; *glob; glob++)
            cr_assert_not_null(suppressions_why_never(cases[i].field, *glob), "%s", *glob);
    }
}
