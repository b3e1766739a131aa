#include "track/captures.h"

#include <pthread.h>
#include <stdatomic.h>

#include "core/driver.h"
#include "core/settings.h"
#include "report/findings.h"

enum { MODE_UNCHANGED = -1 };

static pthread_mutex_t beginning = PTHREAD_MUTEX_INITIALIZER;
static atomic_int open_captures;
static _Atomic uint64_t errors_before;

int captures_on_begin(struct call *call) {
    bool strict = options_strict(settings());
    if (strict) pthread_mutex_lock(&beginning);
    int code = call_real(call);
    if (strict) pthread_mutex_unlock(&beginning);
    if (code == CODE_SUCCESS && open_captures++ == 0) errors_before = findings_error_events();
    return code;
}

int captures_on_end(struct call *call) {
    int code = call_real(call);
    bool ended = code == CODE_SUCCESS || code == CODE_CAPTURE_INVALIDATED || code == CODE_CAPTURE_UNJOINED;
    if (ended && open_captures > 0) open_captures--;
    return code;
}

bool captures_saw_error(void) { return findings_error_events() > errors_before; }

int captures_enter(void) {
    pthread_mutex_lock(&beginning);
    int mode = CAPTURE_MODE_RELAXED;
    return DRIVER(cuThreadExchangeStreamCaptureMode, &mode) == CODE_SUCCESS ? mode : MODE_UNCHANGED;
}

void captures_leave(int mode) {
    if (mode != MODE_UNCHANGED) DRIVER(cuThreadExchangeStreamCaptureMode, &mode);
    pthread_mutex_unlock(&beginning);
}

static void forget(void) {
    beginning = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    open_captures = 0;
    errors_before = 0;
}

ON_LOAD static void forget_at_fork(void) { pthread_atfork(NULL, NULL, forget); }
