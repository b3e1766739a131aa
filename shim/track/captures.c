#include "track/captures.h"

#include <pthread.h>
#include <stdatomic.h>

#include "core/driver.h"
#include "report/findings.h"
#include "track/own_calls.h"

static atomic_int open_captures;
static _Atomic uint64_t errors_before;

int captures_on_begin(struct call *call) {
    own_calls_hold_off();
    int code = call_real(call);
    if (code == CODE_SUCCESS && open_captures++ == 0) errors_before = findings_error_events();
    own_calls_allow();
    return code;
}

int captures_on_end(struct call *call) {
    int code = call_real(call);
    bool ended = code == CODE_SUCCESS || code == CODE_CAPTURE_INVALIDATED || code == CODE_CAPTURE_UNJOINED;
    if (ended && open_captures > 0) open_captures--;
    return code;
}

bool captures_are_open(void) { return open_captures > 0; }

int captures_check(void *stream) {
    int status = 0;
    int code = DRIVER(cuStreamIsCapturing, stream, &status);
    return code == CODE_LEGACY_STREAM_IN_CAPTURE || (code == CODE_SUCCESS && status != 0) ? STREAM_CAPTURING : code;
}

bool captures_saw_error(void) { return findings_error_events() > errors_before; }

static void forget(void) {
    open_captures = 0;
    errors_before = 0;
}

ON_LOAD static void forget_at_fork(void) { pthread_atfork(NULL, NULL, forget); }
