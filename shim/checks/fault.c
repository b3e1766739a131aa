#include "checks/fault.h"

#include "checks/blame.h"
#include "checks/failure.h"
#include "checks/fault_causes.h"
#include "core/counters.h"
#include "core/coverage.h"
#include "core/hash.h"
#include "core/lock.h"
#include "core/scratch.h"
#include "core/settings.h"
#include "report/findings.h"
#include "stack/names.h"
#include "track/looks.h"

enum { HEALTHY_MAX = 64 };

static struct {
    uint64_t faults;
    bool reset; /* since the last fault */
    uint64_t launches_at_reset;
} state;

struct fault {
    struct failure failure;
    const char *occasion;
    struct context *healthy[HEALTHY_MAX];
    size_t healthy_count;
    bool reported;
};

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

/* A context that still works holds no suspects. That counts only if another is seen not to. */
static void find_healthy_contexts(struct fault *fault) {
    bool any_faulted = false;
    if (!contexts_first() || !contexts_first()->next) return;
    FOR_EACH_CONTEXT(context) {
        int code = context->handle && context->retains > 0 ? looks_at_context(context) : CODE_NO_CONTEXT;
        any_faulted |= api_code_is_sticky(code);
        if (code == CODE_SUCCESS && fault->healthy_count < HEALTHY_MAX) {
            fault->healthy[fault->healthy_count++] = context;
        }
    }
    if (!any_faulted) fault->healthy_count = 0;
}

static struct suspects find_suspects(const struct fault *fault) {
    for (size_t i = 0; i < fault->healthy_count; i++) fault->healthy[i]->is_healthy = true;
    struct suspects suspects = suspects_of_fault();
    for (size_t i = 0; i < fault->healthy_count; i++) fault->healthy[i]->is_healthy = false;
    if (api_code_is_from_kernel(fault->failure.code)) suspects.has_copies = false;
    return suspects;
}

/* Why the guilty one may be none of the launches, or null. */
static const char *doubt_about(const struct suspects *suspects, int code) {
    if (api_code_is_from_hardware(code)) return "this error comes from the hardware; nvidia-smi -q tells more";
    if (suspects_may_be_optix()) return "OptiX's launches are not seen, and could be the cause";
    if (suspects->has_copies) return "a copy, a set or other such work was running, and could be the cause";
    if (suspects->count == 0 && !suspects->overflowed) {
        return "every launch that was seen had finished, so look at work that does not pass through CUDA's calls";
    }
    return NULL;
}

static const char *how_to_settle(const struct finding *finding) {
    const struct blamed_launch *first = finding->launch_count ? &finding->launches[0] : NULL;
    if (finding->certain && first && first->times > 1 && !first->arg_count && !options_strict(settings())) {
        return "to learn which of them it was, and its arguments, " RUN_STRICT;
    }
    if (finding->certain && finding->error.code == CODE_ASSERT) {
        return "the assert's own message, which CUDA writes to stderr, has its condition and its line";
    }
    if (finding->certain) return "for the line inside the kernel, build with -lineinfo and run compute-sanitizer";
    if (!options_strict(settings())) {
        if (settings()->blame == BLAME_HISTORY) return "to name the kernel, leave out CUDACHECK_BLAME, or " RUN_STRICT;
        return first && first->in_graph ? "a graph's kernels are suspects together; to name the one, " RUN_STRICT
                                        : "to name the kernel, " RUN_STRICT;
    }
    if (settings()->kernels) return "to name the kernel, wait for all: use CUDACHECK_SYNC=1 without CUDACHECK_KERNELS";
    return "these could not be waited for one by one; compute-sanitizer can tell which it was";
}

static void add_finding(void *data) {
    struct fault *fault = data;
    if (fault_is_standing()) return; /* another thread came first */
    fault->reported = true;
    state.faults++;
    state.reset = false;

    struct suspects suspects = find_suspects(fault);
    const char *doubt = doubt_about(&suspects, fault->failure.code);
    struct finding finding = failure_finding(&fault->failure, "device-fault");
    finding.occasion = fault->occasion;
    finding.certain = !doubt && suspects_are_one(&suspects);
    blame_suspects(&finding, &suspects);
    if (suspects.overflowed) coverage_add_gap("the history overflowed", "the oldest launches before a fault");
    const struct context *context = suspects.count ? suspects.items[0].stream->context : NULL;
    if (finding.certain && context && context->gpu) finding.gpu = context->gpu;

    const char *kernel = finding.launch_count ? finding.launches[0].kernel : NULL;
    const char *culprit = doubt ? "earlier work on the GPU" : "a kernel";
    if (finding.certain && kernel) culprit = scratch_printf("kernel %s", names_shortened(kernel));
    finding.stack = site_stack((struct site){&fault->failure.stack, fault->failure.python}, kernel);
    finding.message = scratch_printf("%s faulted: %s", culprit, failure_error_text(&finding));
    finding.hint = doubt ? doubt : how_to_settle(&finding);
    if (suspects.has_copies && suspects.count && !options_strict(settings())) {
        finding.hint = scratch_printf("%s; %s", doubt, how_to_settle(&finding));
    }
    struct explanation explanation = {0};
    fault_explain(&finding, &suspects, &explanation);
    findings_add(&finding, hash_number(HASH_START, state.faults));
}

bool fault_report(const struct call *call, const char *occasion, int code) {
    if (fault_is_standing()) return false;
    struct fault fault = {.failure = {.call = call, .code = code}, .occasion = occasion};
    if (call) failure_capture(&fault.failure);
    failure_ask_cuda(&fault.failure);
    find_healthy_contexts(&fault);
    lock_run(add_finding, &fault);
    return fault.reported;
}
