/* Code that was compiled for other GPUs. */
#include "diagnose/explainers.h"

bool explain_kernel_image(const struct failed_call *failed, struct explanation *explanation) {
    int major = contexts_gpu_attribute(failed->gpu, DEVICE_MAJOR);
    int minor = contexts_gpu_attribute(failed->gpu, DEVICE_MINOR);
    if (major == 0) return false;
    int architecture = major * 10 + minor;
    explain_as(explanation, CAUSE_NO_KERNEL_IMAGE,
               "GPU %d is sm_%d, and the kernel was compiled neither for it nor to PTX that it can use",
               failed->gpu->index, architecture);
    struct phrase for_python = phrase(
        "; for a package, install a build that lists sm_%d, or rebuild a PyTorch "
        "extension with TORCH_CUDA_ARCH_LIST=%d.%d",
        architecture, major, minor);
    return explain_hint(
        explanation, "add -gencode arch=compute_%d,code=sm_%d to nvcc's flags%s", architecture, architecture,
        failed->in_python ? for_python.chars : phrase(", or %d to CMAKE_CUDA_ARCHITECTURES", architecture).chars);
}
