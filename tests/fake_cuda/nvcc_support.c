/* What code from nvcc needs of the fake runtime, so that samples link against it. */
#include "fake_cuda.h"

enum { KERNELS_MAX = 32 };

static struct {
    const void *host_function;
    struct fake_kernel kernel;
} kernels[KERNELS_MAX];
static size_t kernel_count;

static _Thread_local struct configuration {
    struct dim3 grid, block;
    size_t shared;
    void *stream;
} pushed;

void *__cudaRegisterFatBinary(void *binary) { return binary; }
void __cudaRegisterFatBinaryEnd(void *handle) {}
void __cudaUnregisterFatBinary(void *handle) {}
char __cudaInitModule(void *handle) { return 1; }

void __cudaRegisterFunction(void *handle, const void *host_function, char *device_function, const char *symbol) {
    kernels[kernel_count].host_function = host_function;
    kernels[kernel_count++].kernel.symbol = symbol;
}

const void *fake_kernel_for(const void *host_function) {
    for (size_t i = 0; i < kernel_count; i++) {
        if (kernels[i].host_function == host_function) return &kernels[i].kernel;
    }
    return host_function;
}

int __cudaGetKernel(const void **kernel, const void *host_function) {
    *kernel = fake_kernel_for(host_function);
    return 0;
}

unsigned __cudaPushCallConfiguration(struct dim3 grid, struct dim3 block, size_t shared, void *stream) {
    pushed = (struct configuration){grid, block, shared, stream};
    return 0;
}

int __cudaPopCallConfiguration(struct dim3 *grid, struct dim3 *block, size_t *shared, void **stream) {
    *grid = pushed.grid;
    *block = pushed.block;
    *shared = pushed.shared;
    *stream = pushed.stream;
    return 0;
}

int __cudaLaunchKernel(const void *kernel, struct dim3 grid, struct dim3 block, void **args, size_t shared,
                       void *stream) {
    return cudaLaunchKernel(kernel, grid, block, args, shared, stream);
}
