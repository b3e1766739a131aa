/* What code from nvcc needs of the fake runtime, so that samples link against it. */
#include <pthread.h>
#include <stdlib.h>

#include "fake_cuda.h"

enum { SYMBOLS_MAX = 4096 };

struct binary {
    const void *image;
    void *library;
};

static struct symbol {
    const void *on_host;
    struct binary *binary;
    const char *name;
    int is_variable;
    const void **managed; /* where the host keeps the address of such a variable */
    const void *found;
} symbols[SYMBOLS_MAX];
static size_t symbol_count;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

static _Thread_local struct configuration {
    struct dim3 grid, block;
    size_t shared;
    void *stream;
} pushed;

void *__cudaRegisterFatBinary(void *image) {
    struct binary *binary = calloc(1, sizeof *binary);
    binary->image = image;
    return binary;
}

void __cudaRegisterFatBinaryEnd(void *handle) {}
void __cudaUnregisterFatBinary(void *handle) {}

void __cudaRegisterFunction(void *handle, const void *host_function, char *device_function, const char *symbol) {
    symbols[symbol_count++] = (struct symbol){host_function, handle, symbol};
}

void __cudaRegisterVar(void *handle, const void *host_variable, char *device_variable, const char *symbol) {
    symbols[symbol_count++] = (struct symbol){host_variable, handle, symbol, .is_variable = 1};
}

const void *fake_kernel_for(const void *host_function) {
    for (struct symbol *symbol = symbols; symbol < symbols + symbol_count; symbol++) {
        if (symbol->on_host != host_function) continue;
        pthread_mutex_lock(&mutex);
        if (!symbol->found)
            symbol->found =
                fake_find_in(&symbol->binary->library, symbol->binary->image, symbol->name, symbol->is_variable);
        pthread_mutex_unlock(&mutex);
        return symbol->found;
    }
    return host_function;
}

void __cudaRegisterManagedVar(void *handle, const void **address, char *device_variable, const char *symbol) {
    __cudaRegisterVar(handle, (const void *)address, device_variable, symbol);
    symbols[symbol_count - 1].managed = address;
}

char __cudaInitModule(void *handle) {
    for (struct symbol *symbol = symbols; symbol < symbols + symbol_count; symbol++) {
        if (symbol->binary == handle && symbol->managed) *symbol->managed = fake_kernel_for(symbol->on_host);
    }
    return 1;
}

int cudaGetSymbolAddress(const void **address, const void *host_variable) {
    *address = fake_kernel_for(host_variable);
    return 0;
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
