/* The libraries that we know, and which of them made a call. */
#pragma once

#include "process/module.h"
#include "stack/capture.h"

/* Extended globs, for the path of a module. */
#define POOLS "*/@(libc10_cuda*|libtorch_cuda*|cupy_backends/*|xla_cuda_plugin*|jaxlib/*|libtensorflow*|librmm*)"
#define FRAMEWORKS "*/@(libc10_cuda*|libtorch*|cupy_backends/*|xla_cuda_plugin*|jaxlib/*|jax_cuda*|libtensorflow*)"
#define TRANSPORTS "*/@(libnccl*|libmpi*|libopen-pal*|mca_*|libuc[cmpst][._]*|libfabric*|libnvshmem*)"
#define NVIDIA_LIBRARIES                                                                                             \
    "*/lib@(cublas|cudnn|cudss|cufft|curand|cusolver|cusparse|cutensor|cufile|cupti|nccl|npp|nvcomp|nvinfer|nvjpeg|" \
    "nvshmem)*"
#define VENDOR_LIBRARIES "@(" TRANSPORTS "|" NVIDIA_LIBRARIES ")"
#define KNOWN_LIBRARIES "@(" FRAMEWORKS "|" VENDOR_LIBRARIES ")"

enum library {
    LIBRARY_POOL = 1,
    LIBRARY_FRAMEWORK = 2,
    LIBRARY_VENDOR = 4, /* NVIDIA's, or a transport: the program does not see its allocations */
    LIBRARY_KNOWN = LIBRARY_POOL | LIBRARY_FRAMEWORK | LIBRARY_VENDOR,
    LIBRARY_HIDES_RUNTIME = 8,
};

/* The innermost module on the stack that is not the runtime. False if there is none. */
bool libraries_caller(const struct raw_stack *stack, struct module *module);

/* Which of enum library that module is, for a stack that is kept, or null. The first answer stands once the module
 * is unloaded. */
unsigned libraries_of(const struct raw_stack *stack);

/* A module with a runtime inside it that we could not hook. */
void libraries_note_hidden_runtime(const struct module *module);

/* Where a module has the __cudaRegister* functions of a stripped runtime, and their like. An empty range ends that. */
void libraries_note_housekeeping(uintptr_t module_start, uintptr_t start, uintptr_t end);

/* Whether one of this module's is on the stack. */
bool libraries_in_housekeeping(const struct raw_stack *stack, const struct module *module);
