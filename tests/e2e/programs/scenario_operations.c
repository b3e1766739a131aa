/* Calls in several spellings, for the checks that the tests add to the library. */
#include "kernels.h"

SCENARIO(each_operation) {
    char host[64];
    void *device;
    void *pooled;
    void *module;
    void *first = new_stream();
    void *second = new_stream();
    void *event = new_event();
    ((int (*)(void **, const void *))from_driver("cuModuleLoadData"))(&module, "text");
    cudaMalloc(&device, sizeof host);
    DRIVER(cuMemAllocAsync)(&pooled, 32, first);
    DRIVER(cuMemsetD32_v2)(device, 0, sizeof host / 4);
    DRIVER(cuMemcpyDtoH_v2)(host, device, 48);
    LAUNCH(harmless, first);
    LAUNCH(harmless, second);
    DRIVER(cuLaunchKernelEx)(&(struct launch_config){{{2, 1, 1}, {1, 1, 1}, 0}, first, NULL, 0}, &other, NULL, NULL);
    DRIVER(cuEventRecord)(event, first);
    DRIVER(cuStreamWaitEvent)(second, event, 0);
    DRIVER(cuEventSynchronize)(event);
    DRIVER(cuStreamQuery)(first);
    cudaDeviceSynchronize();
    DRIVER(cuMemFreeHost)(device);
    cudaFree(device);
    DRIVER(cuMemFreeAsync)(pooled, first);
}

SCENARIO(launches_one_thread) {
    struct dim3 one = {1, 1, 1};
    LAUNCH(harmless, NULL);
    for (int i = 0; i < 3; i++) cudaLaunchKernel(&other, one, one, NULL, 0, NULL);  // here: launches_one_thread
    cudaDeviceSynchronize();
}

SCENARIO(a_stream_for_each_launch) {
    for (int i = 0; i < 100; i++) {
        void *stream = new_stream();
        LAUNCH(harmless, stream);
        DRIVER(cuStreamDestroy_v2)(stream);
    }
}
