#include "report/origin.h"

#include "core/scratch.h"
#include "report/stack_text.h"

void origin_set_command(struct origin *origin, const char *const *words, size_t count) {
    origin->program = count ? words[0] : NULL;
    origin->script = NULL;
    if (!count || !glob_matches("@(python|pypy)*", file_name_of(words[0]))) return;
    for (size_t i = 1; i < count && !origin->script && !glob_matches("-*([a-zA-Z])c", words[i]); i++) {
        if (words[i][0] != '-') origin->script = words[i];
        if (glob_matches("-m?*", words[i])) origin->script = words[i] + strlen("-m");
        i += glob_matches("-[WX]", words[i]); /* these take a value */
    }
}

const char *origin_title(const struct origin *origin) {
    return origin->script ? file_name_of(origin->script) : origin->program ? file_name_of(origin->program) : "?";
}

static bool is_pytests(const char *test) { return glob_matches("* \\(@(setup|call|teardown)\\)", test); }

const char *origin_test(const struct origin *origin) {
    const char *test = origin->test;
    if (origin->earlier_test) return origin->earlier_test;
    return is_pytests(test) ? scratch_printf("%.*s", (int)(strrchr(test, ' ') - test), test) : test;
}

/* Null unless pytest's or unittest's caller of tests is on the stack. Decorators can stand between the two. */
static const struct python_frame *test_function(const struct python_stack *stack) {
    const struct python_frame *outermost = NULL;
    for (size_t i = 0; stack && i < stack->count; i++) {
        const struct python_frame *frame = stack->frames[i];
        if (glob_matches("?(*.)@(pytest_pyfunc_call|_callTestMethod)", frame->function)) return outermost;
        if (frame->origin != PYTHON_FRAMEWORK && glob_matches("?(*.)test*([!.])", frame->function)) outermost = frame;
    }
    return NULL;
}

static bool is_running(const struct python_frame *test, const struct finding *finding) {
    const struct python_frame *running = finding->launch_count ? test_function(finding->stack.python) : NULL;
    if (running) return strcmp(running->function, test->function) == 0 && strcmp(running->file, test->file) == 0;
    const char *dot = strrchr(test->function, '.');
    return glob_matches(scratch_printf("*::%s[[ ]*", dot ? dot + 1 : test->function), finding->origin.test);
}

const char *origin_find_earlier_test(const struct finding *finding) {
    bool is_late = finding->certain || strcmp(finding->kind, "leak") == 0;
    if (!is_late || (finding->origin.test && !is_pytests(finding->origin.test))) return NULL;
    const struct stack *place = finding_place(finding);
    if (finding->certain && finding->launches[0].graph_stack.python) place = &finding->launches[0].graph_stack;
    const struct python_frame *test = test_function(place->python);
    if (!test || (finding->origin.test && is_running(test, finding))) return NULL;
    return scratch_printf("%s::%s", stack_text_path(test->file), test->function);
}
