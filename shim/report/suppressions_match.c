#include <fnmatch.h>
#include <stdio.h>

#include "report/origin.h"
#include "report/suppressions.h"
#include "stack/names.h"
#include "util/hash.h"
#include "util/scratch.h"

static bool is_path(enum rule_field field) {
    return field == FIELD_PROGRAM || field == FIELD_FILE || field == FIELD_MODULE;
}

/* A path also matches by any tail, so that a rule can leave out the folder of the checkout. */
static bool text_matches(const struct rule_term *term, const char *text) {
    int flags = term->field <= FIELD_ERROR ? FNM_CASEFOLD : 0;
    size_t skipped = is_path(term->field) && starts_with(term->glob, "./") ? strlen("./") : 0;
    while (text) {
        if (fnmatch(term->glob + skipped, text, flags) == 0) return true;
        if (term->literal_brackets && fnmatch(term->literal_brackets + skipped, text, flags) == 0) return true;
        text = is_path(term->field) && strchr(text, '/') ? strchr(text, '/') + 1 : NULL;
    }
    return false;
}

static bool frame_matches(const struct rule_term *term, const char *function, const char *file, const char *module) {
    return text_matches(term, term->field == FIELD_FUNCTION ? function : term->field == FIELD_FILE ? file : module);
}

static bool stack_matches(const struct rule_term *term, const struct stack *stack) {
    if (frame_matches(term, stack->library, NULL, NULL)) return true;
    for (size_t i = 0; i < stack->count; i++) {
        const struct frame *frame = &stack->frames[i];
        if (frame_matches(term, frame->function, frame->file, frame->module)) return true;
    }
    for (size_t i = 0; stack->python && i < stack->python->count; i++) {
        const struct python_frame *frame = stack->python->frames[i];
        if (frame_matches(term, frame->function, frame->file, frame->file)) return true;
    }
    return false;
}

static bool any_frame_matches(const struct rule_term *term, const struct finding *finding) {
    for (size_t i = 0; i < finding->launch_count; i++) {
        const struct blamed_launch *launch = &finding->launches[i];
        if (stack_matches(term, &launch->stack) || stack_matches(term, &launch->graph_stack)) return true;
        if (stack_matches(term, &launch->location.stack)) return true;
    }
    return stack_matches(term, &finding->stack);
}

static bool kernel_matches(const struct rule_term *term, const char *signature) {
    if (!signature) return false;
    struct scratch_mark mark = scratch_mark();
    bool matches = text_matches(term, signature) || text_matches(term, names_function(signature));
    scratch_rewind(mark);
    return matches;
}

/* Every suspect must, or a rule for an innocent kernel would pass another's fault. */
static bool kernels_match(const struct rule_term *term, const struct finding *finding) {
    for (size_t i = 0; i < finding->launch_count; i++) {
        if (!kernel_matches(term, finding->launches[i].kernel)) return false;
    }
    return finding->launch_count || kernel_matches(term, finding->kernel);
}

static bool error_matches(const struct rule_term *term, const struct finding *finding) {
    char code[16];
    snprintf(code, sizeof code, "%d", finding->error.code);
    return finding->error.name && (text_matches(term, finding->error.name) || text_matches(term, code));
}

/* A rule may quote the test as the record has it, with its phase. */
static bool test_matches(const struct rule_term *term, const char *running, const char *test) {
    return test && (text_matches(term, test) || (running && starts_with(running, test) && text_matches(term, running)));
}

static bool term_matches(const struct rule_term *term, const struct finding *finding, const char *test) {
    switch (term->field) {
    case FIELD_ID:
        return text_matches(term, finding->id);
    case FIELD_KIND:
        return text_matches(term, finding->kind);
    case FIELD_CAUSE:
        return text_matches(term, finding->cause);
    case FIELD_CALL:
        return text_matches(term, finding->call);
    case FIELD_ERROR:
        return error_matches(term, finding);
    case FIELD_KERNEL:
        return kernels_match(term, finding);
    case FIELD_TEST:
        return test_matches(term, finding->origin.test, test);
    case FIELD_PROGRAM:
        return text_matches(term, finding->origin.program) || text_matches(term, finding->origin.script);
    default:
        return any_frame_matches(term, finding);
    }
}

uint64_t suppressions_match(struct suppressions *rules, const struct finding *finding) {
    if (!rules->first || finding->severity == SEVERITY_NOTE) return 0;
    const char *test = origin_test(&finding->origin);
    uint64_t matched = 0;
    for (struct rule *rule = rules->first; rule; rule = rule->next) {
        const struct rule_term *term = rule->terms;
        while (term && term_matches(term, finding, test)) term = term->next;
        if (term) continue;
        rule->has_matched = true;
        matched = hash_mix(matched, rule->line) | 1;
    }
    return matched;
}
