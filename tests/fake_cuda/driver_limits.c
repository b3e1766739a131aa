/* The fake driver: what its GPUs and kernels can take. The limits are an H100's. */
#include <stdlib.h>

#include "api/array_abi.h"
#include "api/memory_abi.h"
#include "fake_gpu.h"
#include "util/base.h"

enum { THREADS_MAX = 1024, REGISTERS_MAX = 65536, SHARED_BY_DEFAULT = 49152, SHARED_MAX = 232448 };

/* What one multiprocessor holds, and the shared memory that it takes for each block. */
enum { RESIDENT_BLOCKS = 32, RESIDENT_WARPS = 64, RESIDENT_SHARED = 233472, SHARED_RESERVED = 1024, SHARED_UNIT = 128 };

int cuDeviceGetCount(int *count) {
    *count = 2;
    return 0;
}

int cuDeviceGet(int *device, int ordinal) { return ordinal == 0 || ordinal == 1 ? (*device = ordinal, 0) : 101; }

int cuDeviceGetAttribute(int *value, int attribute, int device) {
    static const int values[] = {
        [DEVICE_THREADS_MAX] = THREADS_MAX,
        THREADS_MAX,
        THREADS_MAX,
        64,
        INT32_MAX,
        65535,
        65535,
        [DEVICE_REGISTERS_MAX] = REGISTERS_MAX,
        [DEVICE_TEXTURE_ALIGNMENT] = 512,
        [DEVICE_MULTIPROCESSORS] = 132,
        [DEVICE_ARRAY_2D_MAX] = 131072,
        65536,
        [DEVICE_PITCH_ALIGNMENT] = 32,
        [DEVICE_MAJOR] = 9,
        [DEVICE_SHARES_MANAGED] = 1,
        [DEVICE_SHARED_MAX] = SHARED_MAX,
        [DEVICE_MAPS_FOR_RDMA] = 1,
        [DEVICE_HAS_MPS] = 0,
    };
    *value = attribute == DEVICE_REACHES_HOST ? getenv("FAKE_REACHES_HOST") != NULL : values[attribute];
    if (attribute == DEVICE_MAJOR && getenv("FAKE_MIXED_GPUS")) *value += device;
    if (attribute == DEVICE_HAS_MPS) *value = getenv("FAKE_MPS") != NULL;
    return 0;
}

int cuKernelGetFunction(const void **function, const void *kernel) {
    *function = kernel;
    return fake_state();
}

static int threads_for_registers(const struct fake_kernel *kernel) {
    return kernel->registers > 64 ? REGISTERS_MAX / kernel->registers / 128 * 128 : THREADS_MAX;
}

static int dynamic_shared_most(const struct fake_kernel *kernel) {
    if (kernel->has_set_shared_most) return kernel->dynamic_shared_most;
    return kernel->dynamic_shared_most ?: SHARED_BY_DEFAULT - kernel->static_shared;
}

int cuFuncGetAttribute(int *value, int attribute, const struct fake_kernel *kernel) {
    if (attribute == KERNEL_THREADS_MAX) *value = kernel->launch_bounds ?: threads_for_registers(kernel);
    if (attribute == KERNEL_STATIC_SHARED) *value = kernel->static_shared;
    if (attribute == KERNEL_PTX_TARGET || attribute == KERNEL_BINARY_TARGET) *value = module_target(kernel);
    if (attribute >= KERNEL_CLUSTER_X && attribute <= KERNEL_CLUSTER_Z)
        *value = attribute == KERNEL_CLUSTER_X ? kernel->cluster : kernel->cluster > 0;
    if (attribute == KERNEL_LARGE_CLUSTERS) *value = kernel->has_large_clusters;
    if (attribute == KERNEL_LOCAL) *value = kernel->local;
    if (attribute == KERNEL_REGISTERS) *value = kernel->registers ?: 8;
    if (attribute == KERNEL_DYNAMIC_SHARED_MAX) *value = dynamic_shared_most(kernel);
    return fake_state();
}

int cuFuncSetAttribute(struct fake_kernel *kernel, int attribute, int value) {
    if (attribute != KERNEL_DYNAMIC_SHARED_MAX || value < 0 || value > SHARED_MAX - kernel->static_shared) return 1;
    kernel->dynamic_shared_most = value;
    kernel->has_set_shared_most = true;
    return 0;
}

static bool shared_fits(const struct fake_kernel *kernel, size_t dynamic_shared) {
    return kernel->static_shared <= SHARED_BY_DEFAULT && dynamic_shared <= (size_t)dynamic_shared_most(kernel);
}

int cuOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, const struct fake_kernel *kernel, int threads,
                                                size_t dynamic_shared) {
    if (threads <= 0) return 1;
    uint64_t warps = min_u64(RESIDENT_WARPS, REGISTERS_MAX / 128 / rounded_up(kernel->registers ?: 8, 8) * 4);
    uint64_t shared = rounded_up(kernel->static_shared + dynamic_shared + SHARED_RESERVED, SHARED_UNIT);
    uint64_t most = min_u64(RESIDENT_BLOCKS, min_u64(warps / ((threads + 31) / 32), RESIDENT_SHARED / shared));
    *blocks = threads <= THREADS_MAX && shared_fits(kernel, dynamic_shared) ? (int)most : 0;
    return fake_state();
}

int limits_check(const struct fake_kernel *kernel, struct launch_shape shape) {
    uint64_t threads = extent_volume(shape.block);
    bool grid_fits = extent_volume(shape.grid) && shape.grid[0] <= INT32_MAX && shape.grid[1] <= 65535;
    bool block_fits = threads && threads <= (uint64_t)(kernel->launch_bounds ?: THREADS_MAX) && shape.block[2] <= 64;
    if (kernel->refusal) return kernel->refusal;
    if (!grid_fits || !block_fits || !shared_fits(kernel, shape.shared_bytes)) {
        return fake_refuse(1, "the fake driver refuses this shape");
    }
    return threads > (uint64_t)threads_for_registers(kernel) ? 701 : 0;
}
