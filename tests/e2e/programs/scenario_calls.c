/* Calls that fail, or must not be taken to. */
#include <dlfcn.h>
#include <errno.h>
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/time.h>

#include "kernels.h"

SCENARIO(healthy) {
    void *block;
    SEE(cudaMalloc(&block, 100));
    SEE(cudaFree(block));
}

SCENARIO(bad_free) {
    SEE(cudaFree(WILD));  // here: bad_free
    SEE(cudaPeekAtLastError());
    SEE(cudaGetLastError());
    SEE(cudaGetLastError());
}

SCENARIO(keeps_errno) {
    cudaFree(NULL);
    errno = EXDEV;
    cudaMalloc(NULL, 1);
    SEE(errno);
    cudaFree(WILD);
    SEE(errno);
}

SCENARIO(bad_copy) { cudaMemcpy(WILD, NULL, 24, HOST_TO_DEVICE); }

SCENARIO(bad_kind) { cudaMemcpy(NULL, NULL, 1, 17); }

SCENARIO(negative_size) {
    void *block;
    cudaMalloc(&block, (size_t)-4);
}

SCENARIO(repeated) {
    for (int i = 0; i < 1000; i++) cudaFree(WILD);
}

SCENARIO(two_lines) {
    cudaFree(WILD);
    cudaFree(WILD);
}

static void descend(int depth) {
    cudaFree(WILD);  // here: descend
    if (depth > 0) descend(depth - 1);
}

SCENARIO(recursion) { descend((int)given("DEPTH")); }

SCENARIO(prefetch) {
#if FAKE_MAJOR == 12
    cudaMemPrefetchAsync(WILD, 8, -1, NULL);
#else
    cudaMemPrefetchAsync(WILD, 8, (struct location){1, 5}, 0, NULL);
#endif
}

SCENARIO(by_dlsym) {
    typeof(cuMemFree_v2) *mem_free = from_driver("cuMemFree_v2");
    SEE(mem_free(WILD));  // here: by_dlsym
}

SCENARIO(by_proc_address) {
    typeof(cuGetProcAddress_v2) *get = from_driver("cuGetProcAddress_v2");
    typeof(cuMemFree_v2) *mem_free;
    get("cuMemFree", (void **)&mem_free, 12000, 0, NULL);
    SEE(mem_free(WILD));  // here: by_proc_address
}

SCENARIO(by_entry_point) {
    typeof(cuMemFree_v2) *mem_free;
    cudaGetDriverEntryPointByVersion("cuMemFree", (void **)&mem_free, FAKE_DRIVER_VERSION, 0, NULL);
    SEE(mem_free(WILD));  // here: by_entry_point
}

SCENARIO(asks_for_the_device) {
    typeof(cuCtxGetDevice) *get_device;
    cudaFree(NULL);
    cudaGetDriverEntryPointByVersion("cuCtxGetDevice", (void **)&get_device, FAKE_DRIVER_VERSION, 0, NULL);
    SEE(get_device(&(int){0}));
}

static void hear(void *data, int level, char *message, size_t length) { puts(message); }

SCENARIO(hears_the_driver) {
    int (*listen)(typeof(hear) *, void *, void **) = dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuLogsRegisterCallback");
    listen(hear, NULL, &(void *){0});
    cudaFree(NULL);
}

SCENARIO(runtime_by_dlsym) {
    typeof(cudaFree) *free_block = dlsym(dlopen("libcudart.so.13", RTLD_NOW), "cudaFree");
    SEE(free_block(WILD));  // here: runtime_by_dlsym
}

SCENARIO(future_function) {
    int (*function)(void);
    cudaGetDriverEntryPointByVersion("cuFutureFunction", (void **)&function, 13000, 0, NULL);
    SEE(function());
}

SCENARIO(probes) {
    void *function;
    typeof(cuGetProcAddress_v2) *get = from_driver("cuGetProcAddress_v2");
    SEE(get("cuNoSuchThing", &function, 12000, 0, NULL));
    SEE(get("cuInit", &function, FAKE_DRIVER_VERSION + 10, 0, NULL));
}

SCENARIO(wild_launch) {
    typeof(cuLaunchKernel) *launch = from_driver("cuLaunchKernel");
    int (*launch_ex)(void *, void *, void **, void **) = from_driver("cuLaunchKernelEx");
    SEE(launch(NULL, 1, 2, 3, 4, 5, 6, 7, NULL, WILD, NULL));
    SEE(launch_ex(NULL, WILD, NULL, NULL));
}

static sigjmp_buf escape;

static void jump_out(int signal) { siglongjmp(escape, 1); }

SCENARIO(jumps_out_of_a_call) {
    static _Atomic int never;
    static const struct fake_kernel endless = {.symbol = "endless", .waits_for = &never};
    cudaLaunchKernel(&endless, (struct dim3){1, 1, 1}, (struct dim3){1, 1, 1}, NULL, 0, NULL);
    signal(SIGALRM, jump_out);
    if (sigsetjmp(escape, 1) == 0) {
        setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 50000}, NULL);
        cudaDeviceSynchronize();
    }
    SEE(cudaFree(WILD));  // here: jumps_out_of_a_call
}

SCENARIO(uses_many_functions) {
    void *block;
    void *stream;
    char byte;
    cudaMalloc(&block, 1);
    cudaStreamCreate(&stream);
    cudaMemset(block, 0, 1);
    cudaMemcpy(&byte, block, 1, DEVICE_TO_HOST);
    cudaStreamQuery(stream);
    cudaStreamSynchronize(stream);
    cudaDeviceSynchronize();
    cudaRuntimeGetVersion(&(int){0});
    cudaFree(block);
    cudaFree(block);  // here: uses_many_functions
    cudaGetLastError();
}

SCENARIO(attaches_and_detaches) {
    void *block;
    void *context;
    cudaMalloc(&block, 1);
    DRIVER(cuCtxAttach)(&context, 0);
    DRIVER(cuCtxDetach)(context);
    if (given("AGAIN")) DRIVER(cuCtxDetach)(context);
    SEE(cudaFree(block));
}
