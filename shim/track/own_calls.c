#include "track/own_calls.h"

#include <pthread.h>

#include "core/driver.h"

enum { MODE_UNCHANGED = -1 };

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

void own_calls_hold_off(void) { pthread_mutex_lock(&mutex); }

void own_calls_allow(void) { pthread_mutex_unlock(&mutex); }

bool own_calls_enter(struct own_calls *calls, const struct context *context) {
    own_calls_hold_off();
    *calls = (struct own_calls){.capture_mode = CAPTURE_MODE_RELAXED};
    if (DRIVER(cuThreadExchangeStreamCaptureMode, &calls->capture_mode) != CODE_SUCCESS) {
        calls->capture_mode = MODE_UNCHANGED;
    }
    if (!context) return true;
    void *handle = context->handle;
    if (!handle || context->is_ending) return false;
    if (contexts_current() == handle) return true;
    return calls->pushed = context->kind != CONTEXT_UNSEEN && DRIVER(cuCtxPushCurrent_v2, handle) == CODE_SUCCESS;
}

void own_calls_leave(const struct own_calls *calls) {
    int mode = calls->capture_mode;
    void *popped;
    if (calls->pushed) DRIVER(cuCtxPopCurrent_v2, &popped);
    if (mode != MODE_UNCHANGED) DRIVER(cuThreadExchangeStreamCaptureMode, &mode);
    own_calls_allow();
}

static void renew(void) { mutex = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER; }

ON_LOAD static void renew_at_fork(void) { pthread_atfork(NULL, NULL, renew); }
