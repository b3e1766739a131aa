#include "checks/fault/fault.h"

#include "blame/blame.h"
#include "checks/fault/assert_clues.h"
#include "checks/fault/driver_abort.h"
#include "checks/fault/dump_config.h"
#include "checks/fault/dump_suspects.h"
#include "checks/fault/fault_causes.h"
#include "checks/fault/fault_hint.h"
#include "diagnose/diagnosers.h"
#include "diagnose/failure.h"
#include "process/coverage.h"
#include "process/dump_variables.h"
#include "process/lock.h"
#include "process/options.h"
#include "report/findings.h"
#include "stack/names.h"
#include "state/notices.h"
#include "state/poll.h"
#include "state/sticky.h"
#include "util/hash.h"
#include "util/scratch.h"

static struct fault *_Atomic held; /* see fault_is_held; it is cleared under the lock */

struct fault {
    struct failure failure;
    const char *occasion;
    struct fault_scope scope;
    bool reported;
};

/* A context that still works holds no suspects. That counts only if another is seen not to. */
static void find_healthy_contexts(struct fault *fault) {
    bool any_faulted = false;
    if (!contexts_first() || !contexts_first()->next) return;
    FOR_EACH_CONTEXT(context) {
        int code = context->handle && context->retains > 0 ? poll_context(context) : CODE_NO_CONTEXT;
        any_faulted |= api_code_is_sticky(code);
        if (code == CODE_SUCCESS && fault->scope.healthy_count < HEALTHY_MAX) {
            fault->scope.healthy[fault->scope.healthy_count++] = context;
        }
    }
    if (!any_faulted) fault->scope.healthy_count = 0;
}

static bool was_seen_to_fault(const struct suspect *suspect, UNUSED const void *data) {
    return diagnosers_saw_fault(suspect);
}

static struct suspects find_suspects(const struct fault *fault, const struct dump *dump,
                                     const struct failed_assert *failed) {
    struct suspects suspects = dump_suspects(&fault->scope, dump);
    bool has_witness = false;
    for (size_t i = 0; i < suspects.count; i++) has_witness |= diagnosers_saw_fault(&suspects.items[i]);
    if (has_witness && fault->failure.code == CODE_ILLEGAL_ADDRESS && !dump_kernel(dump)) {
        suspects = suspects_of_fault(&fault->scope, &(struct sieve){was_seen_to_fault, NULL});
        suspects.has_copies = false;
    }
    if (failed && !dump_kernel(dump)) assert_clues_sift(failed, &fault->scope, &suspects);
    if (api_code_is_from_kernel(fault->failure.code)) suspects.has_copies = false;
    return suspects;
}

static bool is_under_mps(void) {
    FOR_EACH_CONTEXT(context) {
        if (context->gpu && context->gpu->has_mps) return true;
    }
    return false;
}

/* Why the guilty one may be none of the launches, or null. */
static const char *doubt_about(const struct suspects *suspects, int code, const struct dump *dump) {
    if (api_code_outside_cause(code)) return api_code_outside_cause(code);
    if (dump_kernel(dump)) return NULL;
    if (!coverage_has_layer(LAYER_DRIVER)) return "no launch was seen; put " LIBRARY_NAME " first in LD_PRELOAD";
    if (is_under_mps()) return "MPS reports a fault to all that share the GPU, so it could be another process's";
    if (suspects_may_be_optix()) return "OptiX's launches are not seen, and could be the cause";
    if (suspects->has_copies) return "a copy, a memset or other such work was running, and could be the cause";
    if (suspects->count == 0 && !suspects->overflowed) {
        return "every launch that was seen had finished, so look at work that does not pass through CUDA's calls";
    }
    return NULL;
}

static void blame(struct finding *finding, const struct suspects *suspects, const struct dump *dump) {
    blame_suspects(finding, suspects);
    if (suspects->lost)
        coverage_add_loss(suspects->lost, "the history overflowed", "the oldest launches before a fault");
    const struct context *context = suspects->count ? suspects->items[0].stream->context : NULL;
    if ((finding->certain || !finding->gpu) && context && context->gpu) finding->gpu = context->gpu;
    dump_tell(dump, finding);
}

static bool any_has_ptx(const struct suspects *suspects) {
    for (size_t i = 0; i < suspects->count; i++) {
        if (suspects->items[i].work.kernel && suspects->items[i].work.kernel->has_ptx) return true;
    }
    return false;
}

static void add_finding(struct fault *fault, const struct dump *dump) {
    fault->reported = true;
    uint64_t number = sticky_note_fault();
    fault->scope.code = fault->failure.code;

    struct failed_assert failed;
    bool has_assert = fault->failure.code == CODE_ASSERT && asserts_take(&failed);
    struct suspects suspects = find_suspects(fault, dump, has_assert ? &failed : NULL);
    const char *doubt = doubt_about(&suspects, fault->failure.code, dump);
    struct finding finding = failure_finding(&fault->failure, KIND_DEVICE_FAULT);
    finding.occasion = fault->occasion;
    finding.certain = !doubt && suspects_are_one(&suspects);
    blame(&finding, &suspects, dump);
    if (diagnosers_know_fault(&suspects, &finding)) return;

    const char *kernel = finding.launch_count ? finding.launches[0].kernel : NULL;
    const char *symbol = dump_kernel(dump);
    if (!symbol && finding.certain && kernel) symbol = suspects.items[0].work.kernel->symbol;
    const char *culprit = symbol  ? scratch_printf("kernel %s", names_shortened(names_signature(symbol)))
                          : doubt ? "earlier work on the GPU"
                                  : "a kernel";
    const char *error = finding.error.name ? failure_error_text(&finding) : dump->note.exception;
    finding.stack = site_stack((struct site){&fault->failure.stack, fault->failure.python}, kernel);
    finding.message = error ? scratch_printf("%s faulted: %s", culprit, error)
                            : scratch_printf("the driver aborted the program, most likely as %s faulted", culprit);
    struct explanation explanation = {0};
    fault_explain(&finding, &suspects, has_assert ? &failed : NULL, &explanation);
    finding.hint = fault_hint(&finding, doubt, symbol, any_has_ptx(&suspects));
    findings_add(&finding, hash_number(HASH_START, number));
}

static void add_without_dump(void *data) {
    struct fault *fault = data;
    if (held == fault) held = NULL;
    if (sticky_is_standing()) return; /* another thread came first */
    add_finding(fault, &(struct dump){.note.problem = dump_config_is_on ? "the driver wrote no dump in time" : NULL});
}

bool fault_report(const struct call *call, const char *occasion, int code) {
    struct fault fault = {.failure = {.call = call, .code = code}, .occasion = occasion};
    if (sticky_is_standing()) {
        driver_abort_give_way(false);
        return false;
    }
    notices_send(NOTICE_BLAMING, &(struct notice){.call = call, .code = code});
    if (call) failure_capture(&fault.failure);
    failure_ask_cuda(&fault.failure);
    if (dump_config_is_on) {
        atomic_compare_exchange_strong(&held, &(struct fault *){NULL}, &fault);
        driver_abort_give_way(true);
    }
    find_healthy_contexts(&fault);
    lock_run(add_without_dump, &fault);
    driver_abort_give_way(false);
    return fault.reported;
}

bool fault_is_held(void) { return held != NULL; }

static bool is_foreign(const struct dump *dump) {
    return dump_config_file_is_shared() && dump->kernel_count &&
           !dump_suspects(&(struct fault_scope){.code = dump->code}, dump).count;
}

void fault_report_dump(const struct dump *dump, const char *text) {
    const struct dump unused = {
        .note = {.problem = "the dump may be another process's, since " DUMP_FILE " has no %p", .has_aborted = true}};
    if (is_foreign(dump)) dump = &unused;
    struct fault own = {.failure = {.code = dump->code, .text = text}};
    struct fault *waiting = held;
    if (!sticky_is_standing()) add_finding(waiting ? waiting : &own, dump);
}
