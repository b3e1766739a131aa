#include <cstdlib>
#include <cstring>

#include "races.h"

int *device_ints(size_t count) {
    CUdeviceptr data;
    cuMemAlloc(&data, count * sizeof(int));
    cuMemsetD8(data, 0, count * sizeof(int));
    cuCtxSynchronize();
    return (int *)data;
}

int *pinned_ints(size_t count) {
    void *data;
    cuMemHostAlloc(&data, count * sizeof(int), 0);
    return (int *)memset(data, 0, count * sizeof(int));
}

int *managed_ints() {
    CUdeviceptr data;
    cuMemAllocManaged(&data, BYTES, CU_MEM_ATTACH_GLOBAL);
    return (int *)memset((void *)data, 0, BYTES);
}

CUstream new_stream(unsigned flags) {
    CUstream stream;
    cuStreamCreate(&stream, flags);
    return stream;
}

CUevent new_event() {
    CUevent event;
    cuEventCreate(&event, 0);
    return event;
}

void order(CUstream first, CUstream second) {
    CUevent event = new_event();
    cuEventRecord(event, first);
    cuStreamWaitEvent(second, event, 0);
    cuEventDestroy(event);
}

__global__ void fill(int *data, int stride) { data[(blockIdx.x * blockDim.x + threadIdx.x) * stride] = 1; }

__global__ void copy(int *to, const int *from) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    to[i] = from[i];
}

__global__ void count(int *total) { atomicAdd(total, 1); }

int main(int argc, char **argv) {
    const NamedCase *chosen = chosen_case(argc, argv);
    if (!chosen) return 2;
    cudaFree(nullptr);
    chosen->run(atoi(argv[2]));
    if (getenv("RACES_ABORTS")) abort();
    printf("ends with %d\n", cudaDeviceSynchronize());
}
