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
    show(cuLaunchKernel(of_16, 32, 1, 1, 32, 1, 1, 0, nullptr, nullptr, nullptr));
    show(cuLaunchKernel(of_4, 6, 1, 1, 32, 1, 1, 0, nullptr, nullptr, nullptr));
    show(cuLaunchKernel(of_any, 4, 1, 1, 32, 1, 1, 0, nullptr, nullptr, nullptr));
    show(cuLaunchKernelEx((const CUlaunchConfig *)in_clusters(8, 2), of_4, nullptr, nullptr));
    show(cuLaunchKernelEx((const CUlaunchConfig *)in_clusters(8, 4), up_to_2, nullptr, nullptr));
    show(cudaLaunchKernelEx(in_clusters(32, 16), harmless, data));
    show(cudaLaunchKernelEx(in_clusters({4, 3}, {2, 2}), harmless, data));
    show(cudaLaunchKernelEx(in_clusters(4, {2, 0, 0}), harmless, data));
    show(cudaLaunchKernelEx(in_clusters(32, 32), harmless, data));
    cudaFuncSetAttribute(harmless, cudaFuncAttributeNonPortableClusterSizeAllowed, 1);
    show(cudaLaunchKernelEx(in_clusters(64, 32), harmless, data));
    show(cuFuncSetAttribute(of_4, CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH, 2));
}

CASE(causes_kernels) {
    cudaFuncAttributes attributes;
    CUfunction function = from_ptx(PTX_HEADER ".entry idle(.param .u64 data) { ret; }");
    show(cudaFuncSetAttribute(harmless, cudaFuncAttributePreferredSharedMemoryCarveout, 65536));
    show(cuFuncSetAttribute(function, CU_FUNC_ATTRIBUTE_NUM_REGS, 32));
    show(cudaFuncGetAttributes(&attributes, (void *)load_kernels));
    show(cudaLaunchKernel((void *)load_kernels, 1, 1, nullptr, 0, nullptr));
    show(cudaLaunchKernel((void *)nullptr, 1, 1, nullptr, 0, nullptr));
    show(cuLaunchKernel(nullptr, 1, 1, 1, 1, 1, 1, 0, nullptr, nullptr, nullptr));
    show(cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, nullptr, nullptr, nullptr));
    size_t size = 8;
    void *arguments[] = {&data},
         *extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, &data, CU_LAUNCH_PARAM_BUFFER_SIZE, &size, nullptr};
    show(cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, nullptr, arguments, extra));
    void *address;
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
    show(cuModuleLoad(&refused, "no/such.ptx"));
    show(cuModuleLoad(&refused, "/"));
    show(cuModuleLoad(&refused, GOOD_PTX));
    show(cuModuleLoad(&refused, file_with("").c_str()));
    show(cuModuleLoad(&refused, file_with(BAD_PTX).c_str()));
    show(cuModuleLoad(&refused, "/proc/self/exe"));
    show(cuModuleLoadData(&refused, BAD_PTX));
    show(cuModuleLoadData(&refused, "kernels.ptx"));
    show(cuModuleLoadData(&refused, "extern \"C\" __global__ void idle() {}"));
    show(cuModuleLoadData(&refused, ""));
    show(cuModuleLoadData(&refused, nullptr));
    show(cuModuleLoadData(&refused, ".version 8.7\n.target sm_120\n.address_size 64\n.entry idle() { ret; }"));
    show(cuModuleLoadData(&refused, ".version 99.0\n.target sm_75\n.address_size 64\n.entry idle() { ret; }"));
    show(cuModuleLoadData(&refused, PTX_HEADER ".extern .func missing();\n.entry idle() { call missing; ret; }"));
    cuModuleLoadData(&module, GOOD_PTX);
    show(cuModuleGetFunction(&function, module, "scale"));
    show(cuModuleGetFunction(&function, module, "shfit"));
    show(cuModuleGetFunction(&function, nullptr, "shift"));
    show(cuModuleGetFunction(&function, module, nullptr));
    show(cuModuleGetGlobal(&address, nullptr, module, "total"));
    show(cuModuleGetGlobal(&address, nullptr, module, "shift"));
    cuLinkCreate(0, nullptr, nullptr, &link);
    show(cuLinkAddFile(link, CU_JIT_INPUT_PTX, "no/such.ptx", 0, nullptr, nullptr));
    show(cuLinkAddData(link, CU_JIT_INPUT_PTX, (void *)BAD_PTX, sizeof BAD_PTX, "bad", 0, nullptr, nullptr));
}

CASE(causes_libraries) {
    cudaLibrary_t library;
    cudaKernel_t kernel;
    void *address;
    show(cudaLibraryLoadFromFile(&library, "no/such.cubin", nullptr, nullptr, 0, nullptr, nullptr, 0));
    show(cudaLibraryLoadData(&library, "kernels.ptx", nullptr, nullptr, 0, nullptr, nullptr, 0));
    library = nullptr;
    show(cudaLibraryLoadData(&library, BAD_PTX, nullptr, nullptr, 0, nullptr, nullptr, 0));
    show(cudaLibraryGetKernel(&kernel, library, "broken"));
    cudaLibraryLoadData(&library, GOOD_PTX, nullptr, nullptr, 0, nullptr, nullptr, 0);
    show(cudaLibraryGetKernel(&kernel, library, "scale"));
    show(cuLibraryGetKernel((CUkernel *)&kernel, library, "other"));
    show(cudaLibraryGetGlobal(&address, nullptr, library, "total"));
}

__global__ void reverses(float *data) {
    extern __shared__ float tile[];
    tile[threadIdx.x * 8] = data[threadIdx.x];
    __syncthreads();
    data[threadIdx.x] = tile[(blockDim.x - 1 - threadIdx.x) * 8];
}

CASE(no_dynamic_shared) { reverses<<<1, 256>>>(data); }
#endif
