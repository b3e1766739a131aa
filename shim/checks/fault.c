#include "checks/fault.h"

#include "checks/failure.h"
#include "checks/suspects.h"
#include "core/counters.h"
#include "core/hash.h"
#include "core/lock.h"
#include "core/scratch.h"
#include "core/settings.h"
#include "report/findings.h"
#include "stack/names.h"
#include "stack/symbolize.h"
#include "stack/trim.h"

static struct {
    uint64_t faults;
    bool reset; /* since the last fault */
    uint64_t launches_at_reset;
} state;

bool fault_is_standing(void) {
    lock_acquire();
    bool recovered = state.reset && counter_total(COUNTER_LAUNCHES) > state.launches_at_reset;
    bool standing = state.faults > 0 && !recovered;
    lock_release();
    return standing;
}

void fault_note_reset(void) {
    lock_acquire();
    if (state.faults > 0 && !state.reset) {
        state.reset = true;
        state.launches_at_reset = counter_total(COUNTER_LAUNCHES);
    }
    lock_release();
}

static const char *hint_for(const struct finding *finding, bool other_work) {
    if (finding->certain) return "for the line inside the kernel, build with -lineinfo and run compute-sanitizer";
    if (!options_strict(settings())) {
        return "the call above only noticed it; to name the kernel, run again with CUDACHECK_SYNC=1 (or --sync)";
    }
    if (finding->launch_count == 0) return "every launch had finished, so look at copies and other work on streams";
    if (other_work) return "a copy, a set or other such work was running too, and could be the cause";
    if (finding->launches[0].in_graph)
        return "a graph runs as a whole; to name the kernel, launch its kernels directly";
    if (settings()->kernels) return "to name the kernel, wait for all: use CUDACHECK_SYNC=1 without CUDACHECK_KERNELS";
    return "these could not be waited for one by one; compute-sanitizer can tell which it was";
}

static void add_finding(void *data) {
    const struct failure *failure = data;
    if (fault_is_standing()) return; /* another thread came first */
    state.faults++;
    state.reset = false;

    struct finding finding = failure_finding(failure, "device-fault");
    bool other_work = suspects_blame_pending(&finding);
    const char *kernel = finding.launch_count ? finding.launches[0].kernel : NULL;
    const char *culprit = finding.launch_count && !other_work ? "a kernel" : "earlier work on the GPU";
    if (finding.certain && kernel) culprit = scratch_printf("kernel %s", names_shortened(kernel));
    finding.stack = stack_trim(stack_symbolize(&failure->stack, RAW_STACK_DEPTH), kernel);
    finding.message = scratch_printf("%s faulted: %s", culprit, failure_error_text(&finding));
    finding.hint = hint_for(&finding, other_work);
    findings_add(&finding, hash_number(HASH_START, state.faults));
}

void fault_report(const struct call *call, int code) {
    if (fault_is_standing()) return;
    struct failure failure = {.call = call, .code = code};
    stack_capture(&failure.stack);
    failure_ask_cuda(&failure);
    lock_run(add_finding, &failure);
}
