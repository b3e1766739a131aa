// Mistakes with clusters, kernels, modules and libraries.
#include <string>

#include "cases_causes.h"

#if CUDART_VERSION >= 13000

#define PTX_HEADER ".version 8.0\n.target sm_75\n.address_size 64\n"
#define HOPPER_HEADER ".version 8.0\n.target sm_90\n.address_size 64\n"

static const char GOOD_PTX[] =
    PTX_HEADER ".global .u32 _ZN2ns5totalE;\n.entry _Z5scalePfi() { ret; }\n.entry shift() { ret; }";
static const char BAD_PTX[] = PTX_HEADER ".entry broken() {\nmov.u32 %r1, 1;\nret; }";

static CUfunction from_ptx(const char *text) {
    CUmodule module;
    CUfunction function;
    cuModuleLoadData(&module, text);
    cuModuleGetFunction(&function, module, "idle");
    return function;
}

static const cudaLaunchConfig_t *in_clusters(dim3 grid, dim3 cluster) {
    static cudaLaunchAttribute attribute = {cudaLaunchAttributeClusterDimension};
    static cudaLaunchConfig_t config;
    attribute.val.clusterDim = {cluster.x, cluster.y, cluster.z};
    config = {grid, 32, 0, nullptr, &attribute, 1};
    return &config;
}

CASE(causes_clusters) {
    CUfunction of_16 = from_ptx(HOPPER_HEADER ".entry idle() .explicitcluster .reqnctapercluster 16, 1, 1 { ret; }");
    CUfunction of_4 = from_ptx(HOPPER_HEADER ".entry idle() .explicitcluster .reqnctapercluster 4, 1, 1 { ret; }");
    CUfunction of_any = from_ptx(HOPPER_HEADER ".entry idle() .explicitcluster { ret; }");
    CUfunction up_to_2 = from_ptx(HOPPER_HEADER ".entry idle() .maxclusterrank 2 { ret; }");
    // says cluster-size: each cluster has 16 blocks, but a kernel that has not opted in may have at most 8
    show(cuLaunchKernel(of_16, 32, 1, 1, 32, 1, 1, 0, nullptr, nullptr, nullptr));
    // says cluster-size: the grid's x is 6 blocks, which is not a multiple of the cluster's 4
    show(cuLaunchKernel(of_4, 6, 1, 1, 32, 1, 1, 0, nullptr, nullptr, nullptr));
    // says cluster-size: the kernel must run in clusters, but neither it nor the launch gives their size
    show(cuLaunchKernel(of_any, 4, 1, 1, 32, 1, 1, 0, nullptr, nullptr, nullptr));
    // says cluster-size: the launch asks for clusters of 2, but the kernel requires 4
    show(cuLaunchKernelEx((const CUlaunchConfig *)in_clusters(8, 2), of_4, nullptr, nullptr));
    // says likely cluster-size: 4 blocks*compiled for fewer
    show(cuLaunchKernelEx((const CUlaunchConfig *)in_clusters(8, 4), up_to_2, nullptr, nullptr));
    // says cluster-size: each cluster has 16 blocks, but a kernel that has not opted in may have at most 8
    show(cudaLaunchKernelEx(in_clusters(32, 16), harmless, data));
    // says cluster-size: the grid's y is 3 blocks, which is not a multiple of the cluster's 2
    show(cudaLaunchKernelEx(in_clusters({4, 3}, {2, 2}), harmless, data));
    // says cluster-size: the cluster is (2, 0, 0), so it has no blocks
    show(cudaLaunchKernelEx(in_clusters(4, {2, 0, 0}), harmless, data));
    // says cluster-size: each cluster has 32 blocks, but a kernel that has not opted in may have at most 8
    show(cudaLaunchKernelEx(in_clusters(32, 32), harmless, data));
    cudaFuncSetAttribute(harmless, cudaFuncAttributeNonPortableClusterSizeAllowed, 1);
    // says cluster-size: each cluster has 32 blocks, but this kernel can have at most 16 on this GPU
    show(cudaLaunchKernelEx(in_clusters(64, 32), harmless, data));
    // says likely cluster-size: cannot be changed
    show(cuFuncSetAttribute(of_4, CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH, 2));
}

CASE(causes_kernels) {
    cudaFuncAttributes attributes;
    CUfunction function = from_ptx(PTX_HEADER ".entry idle(.param .u64 data) { ret; }");
    // says bad-value: the carveout is 65536, but it is a percentage
    show(cudaFuncSetAttribute(harmless, cudaFuncAttributePreferredSharedMemoryCarveout, 65536));
    // says bad-value: CU_FUNC_ATTRIBUTE_NUM_REGS can only be read: the compiler sets it
    show(cuFuncSetAttribute(function, CU_FUNC_ATTRIBUTE_NUM_REGS, 32));
    // says likely bad-handle: func is load_kernels(), which this runtime does not know as a kernel
    show(cudaFuncGetAttributes(&attributes, (void *)load_kernels));
    // says likely bad-handle: func is load_kernels(), which this runtime does not know as a kernel
    show(cudaLaunchKernel((void *)load_kernels, 1, 1, nullptr, 0, nullptr));
    // says null-pointer: func is a null pointer
    show(cudaLaunchKernel((void *)nullptr, 1, 1, nullptr, 0, nullptr));
    // says bad-handle: f is null, and so no kernel
    show(cuLaunchKernel(nullptr, 1, 1, 1, 1, 1, 1, 0, nullptr, nullptr, nullptr));
    // says null-pointer: the kernel has 1 parameter, but the array of arguments is null
    show(cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, nullptr, nullptr, nullptr));
    size_t size = 8;
    void *arguments[] = {&data},
         *extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, &data, CU_LAUNCH_PARAM_BUFFER_SIZE, &size, nullptr};
    // says bad-value: the kernel's arguments are given both in kernelParams and in extra
    show(cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, nullptr, arguments, extra));
    void *address;
    // says wrong-memory: symbol is host memory (read-only), and not a __device__ or __constant__ variable that
    show(cudaGetSymbolAddress(&address, (const void *)"weights"));
}

static std::string file_with(const char *text) {
    FILE *file = tmpfile();
    fputs(text, file), fflush(file);
    return "/proc/self/fd/" + std::to_string(fileno(file));
}

CASE(causes_modules) {
    CUmodule module, refused;
    CUfunction function;
    CUdeviceptr address;
    CUlinkState link;
    // says bad-file: "no/such.ptx" cannot be read: there is no such file
    show(cuModuleLoad(&refused, "no/such.ptx"));
    // says bad-file: it is no regular file
    show(cuModuleLoad(&refused, "/"));
    // says bad-file: the file's name is the text of PTX
    show(cuModuleLoad(&refused, GOOD_PTX));
    // says bad-image: the file "*" is empty or starts with a NUL, and not PTX, a cubin or a fat binary
    show(cuModuleLoad(&refused, file_with("").c_str()));
    // says bad-ptx: the driver's compiler refuses the PTX: line 5; error   : Arguments mismatch for instruction
    show(cuModuleLoad(&refused, file_with(BAD_PTX).c_str()));
    // says bad-image: the file "/proc/self/exe" is an object file or a program for the host, and no cubin
    show(cuModuleLoad(&refused, "/proc/self/exe"));
    // says bad-ptx: the driver's compiler refuses the PTX: line 5; error   : Arguments mismatch for instruction
    show(cuModuleLoadData(&refused, BAD_PTX));
    // says bad-image: image is the file name "kernels.ptx", and not PTX, a cubin or a fat binary
    show(cuModuleLoadData(&refused, "kernels.ptx"));
    // says bad-image: image is CUDA C++ source, and not PTX, a cubin or a fat binary
    show(cuModuleLoadData(&refused, "extern \"C\" __global__ void idle() {}"));
    // says bad-image: image is empty or starts with a NUL, and not PTX, a cubin or a fat binary
    show(cuModuleLoadData(&refused, ""));
    // says null-pointer: image is a null pointer
    show(cuModuleLoadData(&refused, nullptr));
    // says bad-ptx: the driver's compiler refuses the PTX: ptxas fatal   : SM version specified by .target is
    show(cuModuleLoadData(&refused, ".version 8.7\n.target sm_120\n.address_size 64\n.entry idle() { ret; }"));
    // says no-driver: comes from a newer toolkit
    show(cuModuleLoadData(&refused, ".version 99.0\n.target sm_75\n.address_size 64\n.entry idle() { ret; }"));
    // says bad-ptx: the driver's compiler refuses the PTX: error   : Undefined reference to 'missing' in 'PTX'
    show(cuModuleLoadData(&refused, PTX_HEADER ".extern .func missing();\n.entry idle() { call missing; ret; }"));
    cuModuleLoadData(&module, GOOD_PTX);
    // says name-not-found: the module loaded* has the kernel scale(float*, int), but under its mangled name, and
    show(cuModuleGetFunction(&function, module, "scale"));
    // says name-not-found: the module loaded* has no kernel "shfit"
    show(cuModuleGetFunction(&function, module, "shfit"));
    // says bad-handle: hmod is null, and so no module
    show(cuModuleGetFunction(&function, nullptr, "shift"));
    // says null-pointer: name is a null pointer
    show(cuModuleGetFunction(&function, module, nullptr));
    // says name-not-found: the module loaded* has no variable "total"
    show(cuModuleGetGlobal(&address, nullptr, module, "total"));
    // says name-not-found: but a kernel of that name
    show(cuModuleGetGlobal(&address, nullptr, module, "shift"));
    cuLinkCreate(0, nullptr, nullptr, &link);
    // says bad-file: "no/such.ptx" cannot be read: there is no such file
    show(cuLinkAddFile(link, CU_JIT_INPUT_PTX, "no/such.ptx", 0, nullptr, nullptr));
    // says bad-ptx: the driver's compiler refuses the PTX: line 5; error   : Arguments mismatch for instruction
    show(cuLinkAddData(link, CU_JIT_INPUT_PTX, (void *)BAD_PTX, sizeof BAD_PTX, "bad", 0, nullptr, nullptr));
}

CASE(causes_libraries) {
    cudaLibrary_t library;
    cudaKernel_t kernel;
    void *address;
    // says bad-file: "no/such.cubin" cannot be read: there is no such file
    show(cudaLibraryLoadFromFile(&library, "no/such.cubin", nullptr, nullptr, 0, nullptr, nullptr, 0));
    cudaLibraryLoadData(&library, "kernels.ptx", nullptr, nullptr, 0, nullptr, nullptr, 0);
    // says likely bad-image: the file name "kernels.ptx"
    show(cudaLibraryGetKernel(&kernel, library, "idle"));
    cudaLibraryLoadData(&library, BAD_PTX, nullptr, nullptr, 0, nullptr, nullptr, 0);
    // says likely bad-ptx: compiled only now*line 5
    show(cudaLibraryGetKernel(&kernel, library, "broken"));
    cudaLibraryLoadData(&library, GOOD_PTX, nullptr, nullptr, 0, nullptr, nullptr, 0);
    // says name-not-found: the library loaded* has the kernel scale(float*, int), but under its mangled name
    show(cudaLibraryGetKernel(&kernel, library, "scale"));
    // says name-not-found: the library loaded* has no kernel "other"
    show(cuLibraryGetKernel((CUkernel *)&kernel, library, "other"));
    // says name-not-found: the library loaded* has no variable "total"
    show(cudaLibraryGetGlobal(&address, nullptr, library, "total"));
}
#endif

__global__ void reverses(float *data) {
    extern __shared__ float tile[];
    tile[threadIdx.x * 8] = data[threadIdx.x];
    __syncthreads();
    data[threadIdx.x] = tile[(blockDim.x - 1 - threadIdx.x) * 8];
}

CASE(no_dynamic_shared) { reverses<<<1, 256>>>(data); }
