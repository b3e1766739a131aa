/* The fake driver: its life cycle, and a primary context on each of two GPUs. */
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#include "fake_gpu.h"

static _Atomic pid_t owner;
static bool has_shut_down;
static struct context primaries[2];
static _Thread_local struct context *stack[4];
static _Thread_local size_t top;

struct context *current_context(void) {
    return stack[top];
}

int fake_state(void) { return owner != getpid() ? 3 : stack[top] ? stack[top]->sticky : 0; }

static void start(void) {
    owner = getpid();
    for (int i = 0; i < 2; i++) primaries[i].legacy = gpu_new_stream(&primaries[i], true);
}

int cuInit(unsigned flags) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start);
    return fake_state() == 3 ? 3 : 0;
}

/* Unlike the real one, it makes the context current too. */
int cuDevicePrimaryCtxRetain(void **context, int device) {
    *context = stack[top] = &primaries[device];
    primaries[device].retains++;
    return cuInit(0);
}

int cuDevicePrimaryCtxReset_v2(int device) {
    gpu_reset(&primaries[device]);
    memory_reset(&primaries[device]);
    return 0;
}

int cuDevicePrimaryCtxRelease_v2(int device) {
    return --primaries[device].retains ? 0 : cuDevicePrimaryCtxReset_v2(device);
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

int device_of(const struct context *context) { return context == &primaries[1]; }

int cuCtxGetDevice(int *device) {
    *device = device_of(stack[top]);
    return stack[top] ? 0 : 201;
}

int cuDeviceGetUuid_v2(uint8_t uuid[16], int device) {
    for (int i = 0; i < 16; i++) uuid[i] = i + device;
    return 0;
}

int cuCtxEnablePeerAccess(void *context, unsigned flags) { return fake_state(); }
