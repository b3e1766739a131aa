#include "report/origin.h"

#include "core/scratch.h"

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

/* Null unless pytest's caller of tests is on the stack. Decorators can stand between the two. */
static const struct python_frame *test_function(const struct python_stack *stack) {
    const struct python_frame *outermost = NULL;
    for (size_t i = 0; stack && i < stack->count; i++) {
        const struct python_frame *frame = stack->frames[i];
        if (glob_matches("?(*.)@(pytest_pyfunc_call|_callTestMethod)", frame->function)) return outermost;
        if (frame->origin != PYTHON_FRAMEWORK && glob_matches("?(*.)test*([!.])", frame->function)) outermost = frame;
    }
    return NULL;
}

static bool names_function(const char *test, const struct python_frame *frame) {
    const char *dot = strrchr(frame->function, '.');
    const char *pattern = scratch_printf("*::%s?(\\[*)", dot ? dot + 1 : frame->function);
    return glob_matches(pattern, test);
}

const char *origin_test(const struct finding *finding) {
    const char *test = finding->origin.test;
    bool is_pytests = glob_matches("* \\(@(setup|call|teardown)\\)", test);
    if (is_pytests) test = scratch_printf("%.*s", (int)(strrchr(test, ' ') - test), test);
    if ((test && !is_pytests) || (finding->launch_count && !finding->certain)) return test;

    const struct stack *place = finding_place(finding);
    if (finding->launch_count && finding->launches[0].graph_stack.python) place = &finding->launches[0].graph_stack;
    const struct python_frame *frame = test_function(place->python);
    const struct python_frame *running = finding->launch_count ? test_function(finding->stack.python) : NULL;
    if (!frame || (test && place == &finding->stack && strcmp(finding->kind, "leak") != 0)) return test;
    bool is_running = running
                          ? strcmp(running->function, frame->function) == 0 && strcmp(running->file, frame->file) == 0
                          : names_function(test, frame);
    return test && is_running ? test : scratch_printf("%s::%s", file_name_of(frame->file), frame->function);
}
