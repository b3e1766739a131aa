#include "cli/verdict.h"

#include <inttypes.h>

#include "cli/fail.h"
#include "util/scratch.h"
#include "util/text.h"

static const char *what_was_found(const struct merge *findings) {
    struct text text = {0};
    uint64_t errors = findings->distinct[SEVERITY_ERROR];
    uint64_t warnings = findings->distinct[SEVERITY_WARNING];
    text_add(&text, "%s", errors ? text_counted(errors, "error", "errors") : "no errors");
    if (warnings) text_add(&text, " and %s", text_counted(warnings, "warning", "warnings"));
    if (findings->suppressed) text_add(&text, ", with %" PRIu64 " suppressed", findings->suppressed);
    return text_chars(&text);
}

/* Null if enough was. */
static const char *why_too_little_checked(const struct verdict *verdict) {
    if (verdict->tally->empty_files.count)
        return scratch_printf("there is no record in %s", name_list_text(&verdict->tally->empty_files));
    if (verdict->request->merges && verdict->tally->is_cut_short)
        return "a process left no summary, so it was killed or its report is cut short";
    if (verdict->tally->may_lack_dump) return "a process ended before a dump could show a fault";
    if (verdict->tally->has_context && kernel_tally_checked_nothing(&verdict->tally->kernels))
        return "no launch could be checked inside its kernel";
    if (verdict->tally->has_context) return verdict->missing_ranks ? "ranks are missing" : NULL;
    if (verdict->request->options.disable && !verdict->request->merges) return "checking is disabled";
    if (verdict->tally->processes) return "no process got a CUDA context";
    return verdict->request->merges ? "the reports hold no process" : "no CUDA call was seen";
}

/* Null if it ended well. */
static const char *how_it_ended(const struct request *request, struct outcome outcome) {
    const char *signal = scratch_printf("signal %d (%s)", outcome.signal, strsignal(outcome.signal));
    if (outcome.is_running) return scratch_printf("the program is still running after %s", signal);
    if (outcome.signal)
        return scratch_printf("the %s was ended by %s", request->merges ? "reading" : "program", signal);
    return outcome.status ? scratch_printf("the program exited with status %d", outcome.status) : NULL;
}

static struct verdict failed(struct verdict verdict, int status, const char *why) {
    verdict.status = status;
    verdict.text = scratch_printf("failed: %s", why);
    return verdict;
}

struct verdict verdict_on_failure(struct verdict verdict, const char *why) {
    verdict.has_passed = verdict.is_complete = false;
    return failed(verdict, STATUS_WRAPPER_FAILED, why);
}

struct verdict verdict_on(const struct tally *tally, const struct request *request, struct outcome outcome) {
    struct verdict verdict = {request, tally, .missing_ranks = jobs_missing_ranks(&tally->jobs)};
    if (outcome.start_error) {
        return failed(verdict, outcome.status,
                      scratch_printf("cannot run %s: %s", request->words[0], strerror(outcome.start_error)));
    }
    if (tally->incomplete) return verdict_on_failure(verdict, tally->incomplete);
    verdict.is_complete = !outcome.signal && !outcome.stop;

    const char *found = what_was_found(&tally->findings);
    if (outcome.stop && !outcome.signal)
        found =
            scratch_printf("%s, until signal %d (%s) cut the run short", found, outcome.stop, strsignal(outcome.stop));
    const char *end = how_it_ended(request, outcome);
    const char *too_little = why_too_little_checked(&verdict);
    verdict.has_checked_enough = !too_little;
    verdict.has_program_failed = end;
    if (end) return failed(verdict, outcome.status, scratch_printf("%s; found %s", end, found));
    if (tally->findings.distinct[SEVERITY_ERROR])
        return failed(verdict, options_error_status(&request->options), found);
    if (tally->findings.distinct[SEVERITY_WARNING] && request->strict_warnings) {
        return failed(verdict, options_error_status(&request->options),
                      scratch_printf("%s, under --strict-warnings", found));
    }
    if (too_little && !request->allow_no_cuda) {
        return failed(
            verdict, STATUS_UNCHECKED,
            scratch_printf("too little was checked: %s; if that is expected, add --allow-no-cuda", too_little));
    }
    verdict.has_passed = true;
    verdict.text = too_little ? scratch_printf("passed, as --allow-no-cuda asks: %s; found %s", too_little, found)
                              : scratch_printf("passed: %s", found);
    return verdict;
}
