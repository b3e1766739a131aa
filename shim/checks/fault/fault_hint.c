#include "checks/fault/fault_hint.h"

#include "blame/blame.h"
#include "checks/fault/dump_config.h"
#include "process/settings.h"
#include "report/next_step.h"
#include "state/progress.h"
#include "util/scratch.h"
#include "util/text.h"

/* Null if nothing is left to settle, or sync mode cannot. */
static const char *how_to_settle(const struct finding *finding) {
    const struct blamed_launch *first = finding->launch_count ? &finding->launches[0] : NULL;
    bool is_sync_mode = options_sync_mode(settings());
    if (finding->certain) {
        if (first && first->times > 1 && !first->arg_count && !is_sync_mode)
            return "to learn which of them it was, and its arguments, " RUN_IN_SYNC_MODE;
        bool lacks_assertion = finding->error.code == CODE_ASSERT && !finding->assertion;
        return lacks_assertion ? "the assert's own message, which CUDA writes to stderr, has its condition and its line"
                               : NULL;
    }
    if (!first && !finding->history_overflowed) return NULL;
    if (is_sync_mode) {
        return settings()->kernels ? "to name the launch, wait for all: use CUDACHECK_SYNC=1 without CUDACHECK_KERNELS"
                                   : "these could not be waited for one by one";
    }
    if (settings()->blame == BLAME_HISTORY)
        return "to name the launch, leave out CUDACHECK_BLAME, or " RUN_IN_SYNC_MODE;
    const char *failure = progress_failure() ? progress_failure() : progress_partial_failure();
    if (failure) {
        return scratch_printf(
            "%s are traced by history alone, since %s; to name the launch, run again with "
            "CUDACHECK_BLAME=marks or CUDACHECK_SYNC=1 (or --sync)",
            progress_failure() ? "these" : "some launches", failure);
    }
    return first && first->in_graph ? "a graph's launches are suspects together; to name the one, " RUN_IN_SYNC_MODE
                                    : "to name the launch, " RUN_IN_SYNC_MODE;
}

const char *fault_hint(const struct finding *finding, const char *doubt, const char *symbol, bool has_ptx) {
    if (api_code_outside_cause(finding->error.code)) return doubt;
    int code = finding->error.code;
    bool memcheck_helps = has_ptx && !settings_check(CHECK_MEMCHECK) &&
                          (code == CODE_ILLEGAL_ADDRESS || code == CODE_WRONG_ADDRESS_SPACE);
    const char *next = memcheck_helps       ? next_step_memcheck()
                       : dump_config_is_on  ? next_step_sanitizer(finding, symbol)
                       : finding->access.op ? NULL
                                            : next_step_dump(finding);
    const char *steps[] = {finding->hint, doubt, how_to_settle(finding), next};
    struct text hint = {0};
    for (size_t i = 0; i < COUNT_OF(steps); i++) {
        if (steps[i]) text_add(&hint, "%s%s", hint.length ? "; " : "", steps[i]);
    }
    return hint.chars;
}
