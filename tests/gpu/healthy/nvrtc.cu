#include <cuda.h>
#include <nvrtc.h>

#include <string>

#include "healthy.h"

const int N = 1000, THREADS = 256;

const char SOURCE[] = R"(
extern "C" __global__ void square(int *values, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) values[i] *= values[i];
})";

struct Images {
    std::vector<char> ptx, cubin;
};

static Images compile(int major, int minor) {
    std::string architecture = "--gpu-architecture=sm_" + std::to_string(major * 10 + minor);
    const char *options[] = {architecture.c_str()};
    nvrtcProgram program;
    CHECK(nvrtcCreateProgram(&program, SOURCE, "square.cu", 0, nullptr, nullptr));
    CHECK(nvrtcCompileProgram(program, 1, options));
    size_t ptx_size, cubin_size;
    CHECK(nvrtcGetPTXSize(program, &ptx_size));
    CHECK(nvrtcGetCUBINSize(program, &cubin_size));
    Images images{std::vector<char>(ptx_size), std::vector<char>(cubin_size)};
    CHECK(nvrtcGetPTX(program, images.ptx.data()));
    CHECK(nvrtcGetCUBIN(program, images.cubin.data()));
    CHECK(nvrtcDestroyProgram(&program));
    return images;
}

static void run(const char *name, CUfunction square) {
    std::vector<int> expected = small_integers<int>(N, 1), actual(N);
    CUdeviceptr values;
    int n = N;
    void *arguments[] = {&values, &n};
    CHECK(cuMemAlloc(&values, N * sizeof(int)));
    CHECK(cuMemcpyHtoD(values, expected.data(), N * sizeof(int)));
    CHECK(cuLaunchKernel(square, (N + THREADS - 1) / THREADS, 1, 1, THREADS, 1, 1, 0, nullptr, arguments, nullptr));
    CHECK(cuMemcpyDtoH(actual.data(), values, N * sizeof(int)));
    CHECK(cuMemFree(values));
    for (int &value : expected) value *= value;
    compare(name, actual, expected);
}

int main() {
    CUdevice device;
    CUcontext context;
    int major, minor;
    CHECK(cuInit(0));
    CHECK(cuDeviceGet(&device, 0));
    CHECK(cuDeviceGetAttribute(&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device));
    CHECK(cuDeviceGetAttribute(&minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device));
    CHECK(cuDevicePrimaryCtxRetain(&context, device));
    CHECK(cuCtxSetCurrent(context));
    Images images = compile(major, minor);

    CUmodule module;
    CUfunction function;
    CHECK(cuModuleLoadData(&module, images.ptx.data()));
    CHECK(cuModuleGetFunction(&function, module, "square"));
    run("module", function);
    CHECK(cuModuleUnload(module));

    CUlibrary library;
    CUkernel kernel;
    CHECK(cuLibraryLoadData(&library, images.cubin.data(), nullptr, nullptr, 0, nullptr, nullptr, 0));
    CHECK(cuLibraryGetKernel(&kernel, library, "square"));
    run("library", reinterpret_cast<CUfunction>(kernel));
    CHECK(cuLibraryUnload(library));

    CHECK(cuCtxSetCurrent(nullptr));
    CHECK(cuDevicePrimaryCtxRelease(device));
}
