// Each kind of object. The fake driver runs these too, one thread after the other.
#include "inside.h"

CASE(after_the_end) {
    // finds overrun global read in peek: 4 bytes past the end of the 400-byte
    peek<<<1, 1>>>(new_floats(), new_floats(), COUNT - 1 + wrong);
}

CASE(before_the_start) {
    // finds overrun global write in poke: 12 bytes before the start
    poke<<<1, 1>>>(new_floats(), -3 * wrong);
}

CASE(into_another_allocation) {
    float *data = new_floats(), *other = new_floats();
    // finds overrun global write in poke: and lands in the 400-byte
    poke<<<1, 1>>>(data, wrong ? other - data : 0);
}

CASE(far_away) {
    // finds overrun global write in poke: past the end
    poke<<<1, 1>>>(new_floats(), (long)wrong << 34);
}

CASE(far_away_and_read) {
    // finds overrun global read in peek: past the end
    peek<<<1, 1>>>(new_floats(), new_floats(), (long)wrong << 34);
}

CASE(null_pointer) {
    // finds device-fault global write in poke: null
    poke<<<1, 1>>>(wrong ? nullptr : new_floats(), 2);
}

CASE(launch_after_a_fault) {
    float *data = new_floats();
    // finds device-fault global write in poke: null
    poke<<<1, 1>>>(wrong ? nullptr : data, 2);
    cudaDeviceSynchronize();
    peek<<<1, 1>>>(data, data, 1);
}

CASE(after_free) {
    float *out = new_floats(), *data = on_gpu(new float(1), 1);
    if (wrong) cudaFree(data);
    // finds use-after-free global read in peek: freed by cudaFree
    peek<<<1, 1>>>(out, data, 0);
}

CASE(written_after_free) {
    new_floats();  // keeps the page mapped
    float *data = on_gpu(new float(1), 1);
    if (wrong) cudaFree(data);
    // finds use-after-free global write in poke: 4-byte allocation
    poke<<<1, 1>>>(data, 0);
}

CASE(freed_in_order) {
    CUdeviceptr data;
    cuMemAllocAsync(&data, 400, nullptr);
    // finds overrun global write in poke: 400-byte
    poke<<<1, 1>>>((float *)data, COUNT - 1 + wrong);
    cuMemFreeAsync(data, nullptr);
    cuMemAllocAsync(&data, 800, nullptr);
}

CASE(managed) {
    CUdeviceptr data;
    cuMemAllocManaged(&data, 400, CU_MEM_ATTACH_GLOBAL);
    // finds overrun global write in poke: 400-byte
    poke<<<1, 1>>>((float *)data, COUNT - 1 + wrong);
}

CASE(pinned) {
    void *data;
    cuMemHostAlloc(&data, 400, 0);
    // finds overrun global write in poke: 400-byte
    poke<<<1, 1>>>((float *)data, COUNT - 1 + wrong);
}

__global__ void from_outside(float *out, const float *end, const float *one_based) {
    out[threadIdx.x] = end[-1 - (int)threadIdx.x] + one_based[threadIdx.x + 1];
}

CASE(pointers_just_outside) {
    from_outside<<<1, 128>>>(new_floats(128), new_floats(128) + 128, new_floats(128) - 1);
    CUdeviceptr packed[3];
    for (CUdeviceptr &each : packed) cuMemAllocManaged(&each, 4096, CU_MEM_ATTACH_GLOBAL);
    for (CUdeviceptr each : packed) cudaMemset((void *)each, 0, 4096);
    from_outside<<<1, 128>>>(new_floats(128), (float *)packed[1] + 1024, (float *)packed[1] - 1);
}

__device__ float weights[10];

__global__ void set_weight(int index) {
    weights[index] = 2;  // here: set_weight
}

CASE(device_variable) {
    void *address;
    // finds overrun global write in set_weight: 40-byte variable `weights`
    set_weight<<<1, 1>>>(9 + wrong);
    cudaGetSymbolAddress(&address, weights);
    peek<<<1, 1>>>(new_floats(), (float *)address, 9);
}

CASE(device_variable_by_address) {
    void *address;
    cudaGetSymbolAddress(&address, weights);
    // finds overrun global write in poke: 40-byte variable `weights`
    poke<<<1, 1>>>((float *)address, 9 + wrong);
}

__constant__ float taps[5];

__global__ void tap(float *out, int index) {
    *out = taps[index];  // here: tap
}

CASE(constant_variable) {
    const float values[5] = {1, 2, 3, 4, 5};
    void *address;
    cudaGetSymbolAddress(&address, taps);
    tap<<<1, 1>>>(new_floats(), 0);
    cudaMemcpy(address, values, sizeof values, cudaMemcpyHostToDevice);
    // finds overrun global read in tap: 20-byte variable `taps`
    tap<<<1, 1>>>(new_floats(), 4 + wrong);
}

__global__ void two_arrays(float *out, int index, int which) {
    __shared__ float first[8], second[12];
    for (int i = 0; i < 12; i++) first[i % 8] = second[i] = i;
    __syncthreads();
    *out = which == 2 ? first[index] : 0;                       // here: first
    out[1] = (which ? first : second)[which == 2 ? 0 : index];  // here: either
}

CASE(shared_array) {
    // finds overrun shared read in first: 32-byte shared array `first`
    two_arrays<<<1, 1>>>(new_floats(), 7 + wrong, 2);
}

CASE(one_of_two_shared_arrays) {
    // finds overrun shared read in either: 48-byte shared array `second`
    two_arrays<<<1, 1>>>(new_floats(), 11 + wrong, 0);
}

__global__ void by_thread(float *out) {
    __shared__ float tile[8], guard[8];
    guard[threadIdx.x % 8] = 2;
    tile[threadIdx.x] = 1;  // here: by_thread
    __syncthreads();
    if (threadIdx.x < 4) out[threadIdx.x] = tile[threadIdx.x + 4] * guard[threadIdx.x];
}

CASE(shared_array_in_a_larger_block) {
    by_thread<<<1, 8>>>(new_floats());
    // finds overrun shared write in by_thread: 32-byte shared array `tile`
    by_thread<<<1, 8 + wrong>>>(new_floats());
}

__global__ void stage(float *out) {
    extern __shared__ float staged[];
    staged[threadIdx.x] = 1;  // here: stage
    __syncthreads();
    out[threadIdx.x] = staged[0];
}

CASE(dynamic_shared) {
    // finds overrun shared write in stage: 28 bytes of dynamic shared memory
    stage<<<1, 8, 32 - 4 * wrong>>>(new_floats());
}

__global__ void two_locals(float *out, int count, int index) {
    float a[16], b[16];
    for (int i = 0; i < count; i++) a[i] = b[i] = out[i] + i;
    float value = a[index];  // here: local
    *out = value + b[index / 2];
}

CASE(local_array) {
    // finds overrun local read in local: 64-byte local array
    two_locals<<<1, 1>>>(new_floats(), 16, 15 + wrong);
}

__global__ void allocate(float **pointer) { *pointer = (float *)malloc(5 * sizeof(float)); }
__global__ void release(float **pointer) { free(*pointer); }

__global__ void poke_through(float **pointer, int index) {
    (*pointer)[index] = 1;  // here: poke_through
}

CASE(device_heap) {
    float **pointer = on_gpu(new float *(), 1);
    allocate<<<1, 1>>>(pointer);
    // finds overrun global write in poke_through: 20-byte allocation that a kernel made
    poke_through<<<1, 1>>>(pointer, 4 + wrong);
    release<<<1, 1>>>(pointer);
}

CASE(device_heap_after_free) {
    float **pointer = on_gpu(new float *(), 1);
    allocate<<<1, 1>>>(pointer);
    if (wrong) release<<<1, 1>>>(pointer);
    // finds use-after-free global write in poke_through: a kernel has made and freed
    poke_through<<<1, 1>>>(pointer, 0);
}

__global__ void short_lived(float *out, int frees_early) {
    volatile float *scratch = (float *)malloc(8);
    *scratch = 1;
    if (frees_early) free((void *)scratch);
    *out = *scratch;  // here: short_lived
}

CASE(device_heap_in_one_kernel) {
    // finds use-after-free global read in short_lived: a kernel has made and freed
    short_lived<<<1, 1>>>(new_floats(), wrong);
}

CASE(loaded_pointer) {
    float *data = new_floats();
    // finds overrun global write in poke_through: 400-byte
    poke_through<<<1, 1>>>(on_gpu(&data, 1), COUNT - 1 + wrong);
}

CASE(loaded_pointer_into_a_large_allocation) {
    const int count = 1 << 20;
    float *last = new_floats(count) + count - 1;
    // finds overrun global write in poke_through: 4 bytes past the end of the 4194304-byte
    poke_through<<<1, 1>>>(on_gpu(&last, 1), wrong);
}

CASE(loaded_pointer_after_free) {
    float *data = on_gpu(new float(1), 1), **pointer = on_gpu(&data, 1);
    poke_through<<<1, 1>>>(pointer, 0);
    if (wrong) cudaFree(data);
    // finds use-after-free global write in poke_through: freed by cudaFree
    poke_through<<<1, 1>>>(pointer, 0);
}

CASE(loaded_pointer_that_is_freed_in_order) {
    CUdeviceptr data;
    cuMemAllocAsync(&data, 400, nullptr);
    poke_through<<<1, 1>>>((float **)on_gpu(&data, 1), COUNT - 1);
    cuMemFreeAsync(data, nullptr);
}

__device__ int with$sign = 5;

__global__ void count_with_sign() { with$sign++; }

CASE(variable_with_a_dollar_sign) {
    void *place;
    int value = 0;
    cudaGetSymbolAddress(&place, with$sign);
    cudaMemcpy(place, &value, sizeof value, cudaMemcpyHostToDevice);
    count_with_sign<<<1, 1>>>();
    cudaMemcpy(&value, place, sizeof value, cudaMemcpyDeviceToHost);
    printf("%d\n", value);
}
