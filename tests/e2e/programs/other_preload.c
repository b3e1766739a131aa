/* Another tool's preload. It finds what it wraps with RTLD_NEXT. */
#include <dlfcn.h>
#include <stdio.h>

#include "fake_cuda.h"

int cudaFree(void *pointer) {
    typeof(cudaFree) *next = dlsym(RTLD_NEXT, "cudaFree");
    puts("the other preload saw cudaFree");
    return next(pointer);
}
