#include "dispatch/result.h"

#include "api/cuda_abi.h"
#include "checks/api/api_error.h"
#include "checks/api/notes.h"
#include "checks/api/stale_error.h"
#include "checks/fault/fault.h"
#include "checks/leaks/leaks.h"
#include "report/findings.h"
#include "state/captures.h"
#include "state/driver_log.h"

/* The codes that this thread's calls have returned. The runtime's last error is per thread too. */
static THREAD_LOCAL uint64_t seen_codes[CODE_LIMIT / 64];

static bool remember(int code) {
    uint64_t *word = &seen_codes[(unsigned)code % CODE_LIMIT / 64];
    uint64_t bit = UINT64_C(1) << (unsigned)code % 64;
    bool seen = *word & bit;
    *word |= bit;
    return seen;
}

static bool is_echo(int code) {
    if (code == CODE_CAPTURE_INVALIDATED) return captures_saw_error();
    return code == CODE_DEVICE_UNAVAILABLE && fault_is_standing(); /* what a reset leaves after a fault */
}

static void check_failure(const struct call *call, int code) {
    static THREAD_LOCAL bool last_error_only_looks_sticky;
    const char *name = call_name(call);
    bool seen = remember(code);
    if (code == CODE_NOT_READY && strstr(name, "Query")) return;

    if (code != CODE_SUCCESS) leaks_note_failure(call);
    bool reads_last_error = strcmp(name, "cudaGetLastError") == 0 || strcmp(name, "cudaPeekAtLastError") == 0;
    bool sets_last_error = !reads_last_error && call->hook->function->major != API_DRIVER;
    bool is_fault = api_call_has_faulted(call->hook->function, code);
    if (sets_last_error) last_error_only_looks_sticky = !is_fault && api_code_is_sticky(code);
    if (reads_last_error && last_error_only_looks_sticky && code == API_CODE_TIMEOUT) is_fault = false;

    uint64_t failures = findings_failures();
    if (is_fault || call->fault) {
        fault_report(call, NULL, is_fault ? code : call->fault);
    } else if (reads_last_error && seen) {
        stale_error_check(call, code);
    } else {
        if (!is_echo(code)) api_error_report(call, code);
        if (sets_last_error) stale_error_note(call, code, findings_failures() > failures);
    }
}

bool result_check(const struct call *call, int code) {
    uint64_t errors = findings_error_events();
    if (code != CODE_SUCCESS || call->fault) check_failure(call, code);
    if (this_thread.awaits_retry) retries_follow(call, code);
    return findings_error_events() > errors;
}

void result_check_nested(const struct hook *hook, struct call *outermost, int code, size_t log_length) {
    if (code == CODE_NOT_READY) return;
    if (api_call_has_faulted(hook->function, code)) {
        outermost->fault = code;
    } else if (driver_log_length() > log_length && code != CODE_NO_KERNEL_IMAGE &&
               notes_for_call(api_call(hook->function), code)) {
        driver_log_rewind(log_length); /* a probe's message explains nothing about a later failure */
    }
}
