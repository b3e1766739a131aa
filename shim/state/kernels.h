/* Kernels, by name. Handles are reused once a module is unloaded, and cannot be asked about after a fault. */
#pragma once

#include <stdatomic.h>

#include "api/cuda_abi.h"
#include "process/call.h"
#include "ptx/image.h"

/* What is kept of a launch's arguments. Few kernels take more. */
enum { ARGUMENT_BYTES_MAX = 4096, PARAMETERS_MAX = 128 };

#define KERNEL_OF_UPKEEP "cudacheck_upkeep"

struct parameter {
    uint16_t offset, size;
};

/* Its own is static shared or local memory, in any of the variants that share the name. */
enum kernel_memory { KERNEL_MEMORY_UNKNOWN, KERNEL_MEMORY_GLOBAL, KERNEL_MEMORY_OF_ITS_OWN };

struct kernel {
    bool communicates;  /* it waits for its peers, or for the host */
    bool is_frameworks; /* by its name */
    _Atomic enum kernel_memory memory;
    atomic_bool has_ptx;            /* set as it is measured, or read from a graph */
    bool has_padding;               /* between its parameters */
    bool has_more_parameters;       /* than are kept, or the driver does not say */
    const char *symbol, *signature; /* empty if the driver gives no name */
    struct kernel_source {
        const void *image; /* in a loaded file, or null */
        struct image_choice choice;
        uint64_t unloads; /* how many there had been */
    } source;             /* under the lock */
    size_t argument_size;
    size_t parameter_count; /* of those that are kept */
    struct parameter parameters[];
};

/* The kernel behind a CUfunction or a CUkernel. The result lasts. Null if the handle points nowhere or memory ran
 * out. Never call it under the lock. */
struct kernel *kernels_get(void *handle);

/* Only the name, which is the driver's and lasts as long as the kernel does; or null. Never call it under the lock. */
const char *kernels_symbol(void *handle);

/* The CUfunction that a handle of either type stands for in the current context, or null. Never call it under the
 * lock. */
void *kernels_function(void *handle);

/* How many blocks of a CUfunction a multiprocessor runs at once, if each has `extra` more bytes of shared memory than
 * the shape says. It is 0 if the driver does not tell. */
uint64_t kernels_blocks_at_once(void *function, const struct launch_shape *shape, uint64_t extra);

/* One of its attributes, or -1. The first takes a CUfunction, or null. */
int kernels_function_attribute(void *function, enum kernel_attribute attribute);
int kernels_attribute(void *handle, enum kernel_attribute attribute);

/* Learns what memory the kernel has. Call it after a launch in the current context, since asking would load it. */
void kernels_measure(struct kernel *kernel, void *handle);

/* Where the code of the variant that was measured last lies. Null if that is not known, or the code can have gone. Call
 * it under the lock. */
const struct kernel_source *kernel_source(const struct kernel *kernel);

/* Whether kernels_measure was done for this handle, which this thread has just given to kernels_get. */
bool kernels_is_measured(void *handle);

/* Call it when handles may have come to mean other kernels. */
void kernels_forget_handles(void);

/* Until then, this handle of a check's own stands for the kernel. */
void kernels_add_alias(void *handle, struct kernel *kernel);

/* Copies arguments that the driver has accepted, in either of its two forms, into `out` as the kernel has them.
 * Returns their size, which is the kernel's `argument_size`, or 0. It takes a null kernel. */
size_t kernel_copy_arguments(const struct kernel *kernel, void *const *arguments, void *const *extra, char *out);

/* The type of each parameter; all null unless the signature gives every one. Call it inside lock_run. */
void kernel_parameter_types(const struct kernel *kernel, const char *types[PARAMETERS_MAX]);

/* Null where the kernel or its name is not known. */
static inline const char *kernel_signature(const struct kernel *kernel) {
    return kernel && kernel->signature[0] ? kernel->signature : NULL;
}

/* Whether a check has put it into one of the program's graphs. It takes null. */
static inline bool kernel_is_ours(const struct kernel *kernel) {
    return kernel && strcmp(kernel->symbol, KERNEL_OF_UPKEEP) == 0;
}
