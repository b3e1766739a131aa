/* Another tool's preload, as those that share a GPU out: its dlsym hands out a stand-in for the driver's resolver. */
#include <dlfcn.h>
#include <string.h>

#include "arch/abi.h"

#include "fake_cuda.h"

static typeof(cuGetProcAddress_v2) *resolver;

static int stand_in(const char *name, void **function, int version, uint64_t flags, int *status) {
    return resolver(name, function, version, flags, status);
}

void *dlsym(void *handle, const char *name) {
    typeof(dlsym) *real = dlvsym(RTLD_NEXT, "dlsym", GLIBC_OLDEST);
    if (strcmp(name, "cuGetProcAddress_v2") != 0) return real(handle, name);
    resolver = real(handle, name);
    return resolver ? stand_in : NULL;
}
