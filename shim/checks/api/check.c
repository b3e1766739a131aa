/* Judges what a call returned: nothing, an echo of something reported, or a finding. */
#include "checks/check.h"

#include "checks/api/api_error.h"
#include "checks/api/notes.h"
#include "checks/api/retries.h"
#include "checks/api/stale_error.h"
#include "report/findings.h"
#include "state/captures.h"
#include "state/driver_log.h"
#include "state/sticky.h"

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
    return code == CODE_DEVICE_UNAVAILABLE && sticky_is_standing(); /* what a reset leaves after a fault */
}

static void judge(const struct call *call, int code, bool was_seen) {
    bool reads_last_error = call_reads_last_error(call);
    if (reads_last_error && was_seen) {
        stale_error_check(call, code);
        return;
    }
    uint64_t failures = findings_failures();
    if (!is_echo(code)) api_error_report(call, code);
    if (!reads_last_error && call->hook->function->major != API_DRIVER)
        stale_error_note(call, code, findings_failures() > failures);
}

static void on_result(const struct notice *notice) {
    bool was_seen = remember(notice->code);
    if (notice->has_failed && !notice->call->fault) judge(notice->call, notice->code, was_seen);
    retries_follow(notice->call, notice->code);
}

/* A probe's message explains nothing about a later failure. */
static void on_driver_logged(const struct notice *notice) {
    if (notice->code != CODE_NO_KERNEL_IMAGE && notes_for_call(api_call(notice->function), notice->code))
        driver_log_rewind(notice->log_length);
}

const struct check api_check = {.notify = {[NOTICE_RESULT] = on_result, [NOTICE_DRIVER_LOGGED] = on_driver_logged}};
