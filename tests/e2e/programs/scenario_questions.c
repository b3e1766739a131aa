/* Calls whose answer is an error, and faults whose codes have more than one meaning. */
#include "kernels.h"

int cuPointerGetAttribute(void *value, int attribute, const void *pointer);
int cuKernelGetParamInfo(const struct fake_kernel *kernel, size_t index, size_t *offset, size_t *size);
int cuEGLStreamConsumerAcquireFrame(void *connection, void **resource, void **stream, unsigned timeout);
int cudaEGLStreamConsumerAcquireFrame(void *connection, void **resource, void **stream, unsigned timeout);

static const struct fake_kernel takes_two = {"_Z3twoii", .parameter_sizes = {4, 4}};

SCENARIO(asks_questions) {
    unsigned type;
    size_t count = 0, offset, size;
    void *start;
    SEE(DRIVER(cuPointerGetAttribute)(&type, POINTER_MEMORY_TYPE, &type));
    SEE(DRIVER(cuMemGetAddressRange_v2)(&start, &size, &type));
    while (DRIVER(cuKernelGetParamInfo)(&takes_two, count, &offset, &size) == 0) count++;
    SEE(count);
}

SCENARIO(asks_badly) {
    unsigned type;
    DRIVER(cuPointerGetAttribute)(NULL, POINTER_MEMORY_TYPE, &type);
    DRIVER(cuPointerGetAttribute)(&type, 9999, &type);
    DRIVER(cuKernelGetParamInfo)(&takes_two, 2, NULL, NULL);
}

SCENARIO(waits_for_frames) {
    void *resource;
    SEE(DRIVER(cuEGLStreamConsumerAcquireFrame)(NULL, &resource, NULL, 1000));
    SEE(cudaEGLStreamConsumerAcquireFrame(NULL, &resource, NULL, 1000));
    SEE(cudaPeekAtLastError());
    SEE(cudaGetLastError());
    if (!given("FAULT")) return;
    static struct fake_kernel faults;
    faults = (struct fake_kernel){scatter.symbol, (int)given("FAULT")};
    LAUNCH(faults, NULL);  // here: after_frames
    SEE(cudaDeviceSynchronize());
}
