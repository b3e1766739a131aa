/* The fake driver: its life cycle, a primary context on each of two GPUs, and green contexts on those. */
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#include "fake_gpu.h"

static _Atomic pid_t owner;
static bool has_shut_down;
static struct context primaries[2];
static unsigned context_flags[2];
static struct green {
    struct context context;
    int device;
    bool is_live;
} greens[8];
static _Thread_local struct context *stack[4];
static _Thread_local size_t top;

struct context *current_context(void) {
    return stack[top];
}

int fake_state(void) { return owner != getpid() ? 3 : stack[top] ? stack[top]->sticky : 0; }

static void start(void) {
    owner = getpid();
    dumps_read_variables();
    for (int i = 0; i < 2; i++) primaries[i].legacy = gpu_new_stream(&primaries[i], true);
}

int cuInit(unsigned flags) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start);
    return fake_state() == 3 ? 3 : 0;
}

struct context *primary_of(struct context *context) {
    return context ? &primaries[device_of(context)] : NULL;
}

static bool has_green(int device) {
    for (size_t i = 0; i < sizeof greens / sizeof *greens; i++) {
        if (greens[i].is_live && greens[i].device == device) return true;
    }
    return false;
}

/* Unlike the real one, it makes the context current too, in a program without green ones. */
int cuDevicePrimaryCtxRetain(void **context, int device) {
    *context = &primaries[device];
    if (!has_green(device)) stack[top] = *context;
    int code = cuInit(0);
    if (primaries[device].retains++ == 0) dumps_begin_context(device);
    return code;
}

int cuDevicePrimaryCtxReset_v2(int device) {
    if (has_green(device)) return 800;
    gpu_reset(&primaries[device]);
    memory_reset(&primaries[device]);
    return 0;
}

int cuDevicePrimaryCtxRelease_v2(int device) {
    return --primaries[device].retains ? 0 : cuDevicePrimaryCtxReset_v2(device);
}

int cuGreenCtxCreate(void **handle, void *resources, int device, unsigned flags) {
    struct green *green = greens;
    while (green->is_live) green++;
    *green = (struct green){.device = device, .is_live = true};
    green->context.legacy = gpu_new_stream(&green->context, true);
    if (primaries[device].retains++ == 0) dumps_begin_context(device);
    *handle = green;
    return 0;
}

int cuCtxFromGreenCtx(void **context, void *green) {
    *context = &((struct green *)green)->context;
    return 0;
}

int cuGreenCtxStreamCreate(void **stream, void *green, unsigned flags, int priority) {
    *stream = gpu_new_stream(&((struct green *)green)->context, false);
    return 0;
}

int cuGreenCtxDestroy(void *handle) {
    struct green *green = handle;
    gpu_reset(&green->context);
    green->is_live = false;
    if (stack[top] == &green->context) stack[top] = NULL;
    return cuDevicePrimaryCtxRelease_v2(green->device);
}

int cuCtxSetCurrent(void *context) {
    stack[top] = context;
    return 0;
}

int cuCtxGetFlags(unsigned *flags) {
    *flags = context_flags[device_of(stack[top])];
    return 0;
}

int cuCtxSetFlags(unsigned flags) {
    context_flags[device_of(stack[top])] = flags;
    return 0;
}

int cuCtxAttach(void **context, unsigned flags) { return cuDevicePrimaryCtxRetain(context, device_of(stack[top])); }

int cuCtxDetach(void *context) { return cuDevicePrimaryCtxRelease_v2(device_of(context)); }

int cuDevicePrimaryCtxGetState(int device, unsigned *flags, int *active) {
    *active = primaries[device].retains > 0;
    return 0;
}

int cuCtxGetCurrent(void **context) {
    *context = stack[top];
    return owner != getpid() ? 3 : has_shut_down ? 4 : 0;
}

void fake_shut_down(void) { has_shut_down = true; }

int cuCtxPushCurrent_v2(void *context) {
    if (has_shut_down) return 4;
    stack[++top] = context;
    return 0;
}

int cuCtxPopCurrent_v2(void **context) {
    *context = stack[top--];
    return 0;
}

int device_of(const struct context *context) {
    bool is_green = (uintptr_t)context - (uintptr_t)greens < sizeof greens;
    return is_green ? ((const struct green *)context)->device : context == &primaries[1];
}

int cuCtxGetDevice(int *device) {
    *device = device_of(stack[top]);
    if (stack[top]) return 0;
    fake_refuse(201, "No CUDA context is current to the calling thread");
    return fake_refuse(201, "Returning 201 (CUDA_ERROR_INVALID_CONTEXT) from cuCtxGetDevice_v2");
}

int cuDeviceGetUuid_v2(uint8_t uuid[16], int device) {
    for (int i = 0; i < 16; i++) uuid[i] = i + device;
    return 0;
}

int cuCtxEnablePeerAccess(void *context, unsigned flags) { return fake_state(); }
