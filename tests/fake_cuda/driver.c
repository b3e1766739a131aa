/* The fake driver: its log, its memory and its table of entry points. */
#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "fake_gpu.h"

static void (*listener)(void *data, int level, char *message, size_t length);

static char memory[1 << 20];
static _Atomic size_t memory_used;
static _Atomic bool starts_block[sizeof memory / 256];

int fake_refuse(int code, const char *reason) {
    if (listener) listener(NULL, 0, (char *)reason, strlen(reason));
    return code;
}

int cuLogsRegisterCallback(typeof(listener) callback, void *data, void **handle) {
    listener = callback;
    return 0;
}

int cuGetErrorString(int code, const char **text) {
    *text = code == 1     ? "invalid argument"
            : code == 2   ? "out of memory"
            : code == 700 ? "an illegal memory access was encountered"
                          : "another error";
    return 0;
}

static bool on_device(const void *pointer, size_t size) {
    size_t offset = (uintptr_t)pointer - (uintptr_t)memory;
    return offset < memory_used && size <= memory_used - offset;
}

int cuMemAlloc_v2(void **pointer, size_t size) {
    if (fake_state()) return fake_state();
    if (size > sizeof memory - memory_used) return 2;
    size_t offset = (memory_used += (size + 255) / 256 * 256) - (size + 255) / 256 * 256;
    starts_block[offset / 256] = true;
    *pointer = memory + offset;
    return 0;
}

int cuMemFree_v2(void *pointer) {
    if (fake_state()) return fake_state();
    errno = EDOM; /* the real one changes errno too, and the program must see that */
    size_t offset = (uintptr_t)pointer - (uintptr_t)memory;
    if (!on_device(pointer, 1) || offset % 256 || !starts_block[offset / 256]) return 1;
    starts_block[offset / 256] = false;
    return 0;
}

static int copy(void *to, const void *from, size_t size, bool valid) {
    int code = cuCtxSynchronize();
    if (code || !valid) return code ? code : fake_refuse(1, "the fake driver has no such allocation");
    memcpy(to, from, size);
    return 0;
}

int cuMemcpyHtoD_v2(void *to, const void *from, size_t size) { return copy(to, from, size, on_device(to, size)); }

/* Given device memory in place of the host's, it does not wait. */
int cuMemcpyDtoH_v2(void *to, const void *from, size_t size) {
    return on_device(to, size) && on_device(from, size) ? fake_state() : copy(to, from, size, on_device(from, size));
}

int cuPointerGetAttributes(unsigned count, const int *attributes, unsigned **values, const void *pointer) {
    *values[0] = on_device(pointer, 1) ? 2 : MEMORY_UNKNOWN;
    return fake_state();
}

int cuMemcpyDtoD_v2(void *to, const void *from, size_t size) {
    return copy(to, from, size, on_device(to, size) && on_device(from, size));
}

int cuMemsetD8_v2(void *pointer, unsigned char value, size_t size) {
    if (fake_state() || !on_device(pointer, size)) return fake_state() ? fake_state() : 1;
    memset(pointer, value, size);
    return 0;
}

int cuFutureFunction(void) { return 1; }

/* It goes around cudacheck's dlsym: the real driver has a table, and calls none. */
int cuGetProcAddress_v2(const char *name, void **function, int version, uint64_t flags, int *status) {
    if (version > FAKE_DRIVER_VERSION) return 1;
    void *(*lookup)(void *, const char *) = dlvsym(RTLD_DEFAULT, "dlsym", "GLIBC_2.2.5");
    void *self = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
    char newer[128];
    snprintf(newer, sizeof newer, "%s_v2", name);
    *function = lookup(self, newer) ? lookup(self, newer) : lookup(self, name);
    return *function ? 0 : 500;
}
