#include "state/own_calls.h"

#include <sys/mman.h>

#include "process/driver.h"
#include "process/mutex.h"

enum { MODE_UNCHANGED = -1 };

STATIC_MUTEX(mutex, RANK_OWN_CALLS);

void own_calls_hold_off(void) { mutex_lock(&mutex); }

void own_calls_allow(void) { mutex_unlock(&mutex); }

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

int own_calls_pin(void **page, size_t size, uint64_t *address_on_gpu) {
    if (!*page) {
        void *mapped = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (mapped == MAP_FAILED) return CODE_OUT_OF_MEMORY;
        madvise(mapped, size, MADV_DONTFORK); /* copy-on-write would part it from what the GPU writes */
        *page = memset(mapped, 0, size);
    }
    int code = DRIVER(cuMemHostRegister_v2, *page, size, REGISTER_PORTABLE | REGISTER_MAPPED);
    return code ? code : DRIVER(cuMemHostGetDevicePointer_v2, address_on_gpu, *page, 0);
}
