/* The fake driver: its log, its version and its table of entry points. */
#include <dlfcn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "arch/abi.h"
#include "fake_gpu.h"

static void (*listener)(void *data, int level, char *message, size_t length);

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

int cuDriverGetVersion(int *version) {
    const char *wanted = getenv("FAKE_VERSION");
    *version = wanted ? (int)strtol(wanted, NULL, 10) : FAKE_DRIVER_VERSION;
    return 0;
}

__attribute__((format(printf, 1, 2))) static void print_piece(const char *format, ...) {
    va_list args;
    va_start(args, format);
    vfprintf(stderr, format, args);
    va_end(args);
}

void print_assert(const char *condition) {
    for (int thread = 5; thread < 7; thread++) {
        print_piece("%s", getenv("FAKE_ASSERT_FILE") ?: "dir: a/kernel.cu");
        print_piece(":%u", 42);
        print_piece(": %s", "void check(int) [with T = a::b]");
        print_piece(": block: [%d,%d,%d], thread: [%d,0,0", 1, 2, 3, thread);
        print_piece("] Assertion `%s", condition);
        print_piece("%s", "` failed.\n");
    }
}

int cuFutureFunction(void) { return 1; }

/* It goes around cudacheck's dlsym: the real driver has a table, and calls none. */
int cuGetProcAddress_v2(const char *name, void **function, int version, uint64_t flags, int *status) {
    if (version > FAKE_DRIVER_VERSION) return 1;
    if (flags & FAKE_SCRIPTED) return *function = fake_scripted, 0;
    void *(*lookup)(void *, const char *) = dlvsym(RTLD_DEFAULT, "dlsym", GLIBC_OLDEST);
    void *self = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
    char newer[128];
    snprintf(newer, sizeof newer, "%s_v2", name);
    *function = lookup(self, newer) ? lookup(self, newer) : lookup(self, name);
    return *function ? 0 : 500;
}
