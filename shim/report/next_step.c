#include "report/next_step.h"

#include "process/dump_variables.h"
#include "process/settings.h"
#include "report/this_process.h"
#include "util/scratch.h"
#include "util/shell.h"

static const char *after_flags(void) {
    const char *command = this_process_command();
    return scratch_printf("%s%s%s", settings()->no_pools ? "--no-pools " : "",
                          glob_matches("@(-*|report?( *))", command) ? "-- " : "", command);
}

const char *next_step_memcheck(void) {
    return scratch_printf(
        "for the access, its object and its line inside the kernel, run: cudacheck --checks=memcheck %s",
        after_flags());
}

/* The fault can depend on these two options, and the variables that set them may be gone. */
const char *next_step_dump(const struct finding *finding) {
    const char *gain = !finding->certain                    ? "the kernel and the line inside it"
                       : finding->error.code == CODE_ASSERT ? "the calls inside the kernel that led there"
                                                            : "the line inside the kernel";
    return scratch_printf("for %s, run: %scudacheck --blame=dump %s%s", gain,
                          dump_variable_is_off(DUMP_ON_EXCEPTION) ? DUMP_ON_EXCEPTION "= " : "",
                          settings_check(CHECK_GUARDS) ? "--checks=guards " : "", after_flags());
}

const char *next_step_sanitizer(const struct finding *finding, const char *symbol) {
    const struct stack *stack = finding->launch_count ? &finding->launches[0].location.stack : &(struct stack){0};
    bool lacks_lines = stack->count && !stack->frames[0].file;
    const char *filter =
        symbol ? scratch_printf("--kernel-name %s ", shell_word(scratch_printf("kne=%s", symbol))) : "";
    return scratch_printf(
        "%sto check shared memory (or, with --tool racecheck or synccheck, races and barriers), run: "
        "compute-sanitizer %s%s",
        lacks_lines ? "for the line, compile the kernel with -lineinfo; " : "", filter, this_process_command());
}
