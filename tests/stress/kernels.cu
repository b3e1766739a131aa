// The healthy kernels.
#include <string>
#include <utility>

#include "stress.h"

template <int ADDED>
__global__ void reverse_and_add(float *data) {
    __shared__ float tile[COUNT];
    tile[threadIdx.x] = data[threadIdx.x];
    __syncthreads();
    data[threadIdx.x] = tile[COUNT - 1 - threadIdx.x] + ADDED;
}

template <int... ADDED>
static auto kernel_numbered(int number, std::integer_sequence<int, ADDED...>) {
    void (*const kernels[])(float *) = {reverse_and_add<ADDED + 1>...};
    return kernels[number];
}

void reverse(float *data, cudaStream_t stream, int kernel) {
    kernel_numbered(kernel % KERNELS, std::make_integer_sequence<int, KERNELS>())<<<1, COUNT, 0, stream>>>(data);
}

__global__ void increment(float *const *pointer) { (*pointer)[threadIdx.x]++; }

void increment_through(float *const *pointer, cudaStream_t stream) { increment<<<1, COUNT, 0, stream>>>(pointer); }

__global__ void fill(float *data, size_t count) {
    size_t i = size_t(blockIdx.x) * blockDim.x + threadIdx.x;
    if (i < count) data[i] = float(threadIdx.x);
}

void count_up(float *data, size_t count, cudaStream_t stream) {
    unsigned threads = count < 256 ? COUNT : 256;
    fill<<<unsigned((count + threads - 1) / threads), threads, 0, stream>>>(data, count);
}

// The line of its accesses is the variant's number.
static std::string ptx_of(const std::string &variant) {
    return R"(.version 7.0
.target sm_75
.address_size 64
.file 1 "module.cu"
.global .align 4 .f32 step = )" +
           variant + R"(.0;
.visible .entry store_steps(.param .u64 data) {
    .reg .b32 %r<2>;
    .reg .f32 %f<4>;
    .reg .b64 %rd<5>;
    .loc 1 )" +
           variant + R"( 1
    ld.param.u64 %rd1, [data];
    cvta.to.global.u64 %rd2, %rd1;
    mov.u32 %r1, %tid.x;
    mul.wide.u32 %rd3, %r1, 4;
    add.s64 %rd4, %rd2, %rd3;
    ld.global.f32 %f1, [step];
    cvt.rn.f32.u32 %f2, %r1;
    fma.rn.f32 %f3, %f1, %f2, %f1;
    st.global.f32 [%rd4], %f3;
    ret;
}
)";
}

Module::Module(int variant) {
    MUST(cuModuleLoadData(&module, ptx_of(variant % 2 ? "2" : "1").c_str()));
    MUST(cuModuleGetFunction(&function, module, "store_steps"));
}

void Module::launch(float *data, cudaStream_t stream, int threads) const {
    void *arguments[] = {&data};
    MUST(cuLaunchKernel(function, 1, 1, 1, threads, 1, 1, 0, stream, arguments, nullptr));  // launch: module
}

void Module::unload() const { MUST(cuModuleUnload(module)); }
