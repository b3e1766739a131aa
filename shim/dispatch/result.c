#include "dispatch/result.h"

#include "api/cuda_abi.h"
#include "report/findings.h"
#include "state/driver_log.h"
#include "state/notices.h"

/* The runtime's last error can be a timeout that is no fault. */
static bool is_fault(const struct call *call, int code) {
    static THREAD_LOCAL bool last_error_only_looks_sticky;
    bool has_faulted = api_call_has_faulted(call->hook->function, code);
    if (call_reads_last_error(call)) return has_faulted && !(last_error_only_looks_sticky && code == API_CODE_TIMEOUT);
    if (call->hook->function->major != API_DRIVER)
        last_error_only_looks_sticky = !has_faulted && api_code_is_sticky(code);
    return has_faulted;
}

bool result_check(struct call *call, int code) {
    uint64_t errors = findings_error_events();
    bool is_answer = code == CODE_NOT_READY && strstr(call_name(call), "Query");
    struct notice notice = {.call = call, .code = code, .has_failed = code != CODE_SUCCESS && !is_answer};
    if (is_answer) call->fault = 0;
    if ((notice.has_failed || call->fault) && is_fault(call, code)) call->fault = code;
    notices_send(NOTICE_RESULT, &notice);
    return findings_error_events() > errors;
}

void result_check_nested(const struct hook *hook, struct call *outermost, int code, size_t log_length) {
    if (code == CODE_NOT_READY) return;
    if (api_call_has_faulted(hook->function, code)) {
        outermost->fault = code;
    } else if (driver_log_length() > log_length) {
        notices_send(NOTICE_DRIVER_LOGGED,
                     &(struct notice){.function = hook->function, .code = code, .log_length = log_length});
    }
}
