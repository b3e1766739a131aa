/* A launch whose clusters do not fit its kernel, its grid or the GPU. */
#include <inttypes.h>

#include "diagnose/explainers.h"
#include "process/driver.h"
#include "state/kernels.h"
#include "state/refusals.h"

enum { PORTABLE_BLOCKS_MAX = 8, LARGE_BLOCKS_MAX = 16 };

static bool is_given(const uint32_t extent[3]) { return extent[0] || extent[1] || extent[2]; }

static bool explain_grid(const uint32_t grid[3], const uint32_t cluster[3], struct explanation *explanation) {
    for (int axis = 0; axis < 3; axis++) {
        if (!cluster[axis]) {
            explain_as(explanation, CAUSE_CLUSTER_SIZE, "the cluster is %s, so it has no blocks",
                       args_format_extent(cluster).chars);
            return explain_hint(explanation, "an unused dimension is 1");
        }
        if (grid[axis] % cluster[axis] == 0) continue;
        explain_as(explanation, CAUSE_CLUSTER_SIZE,
                   "the grid's %c is %u blocks, which is not a multiple of the cluster's %u", "xyz"[axis], grid[axis],
                   cluster[axis]);
        return explain_hint(explanation, "round it up to %" PRIu64 "; the grid counts blocks, not clusters",
                            ((uint64_t)grid[axis] / cluster[axis] + 1) * cluster[axis]);
    }
    return false;
}

/* No attribute tells a kernel's own limit. */
static bool explain_bounds(const struct failed_call *failed, uint64_t blocks, struct explanation *explanation) {
    if (failed->code != CODE_INVALID_CLUSTER || blocks < 2 || blocks > PORTABLE_BLOCKS_MAX) return false;
    explanation->likelihood = "likely";
    explain_as(explanation, CAUSE_CLUSTER_SIZE,
               "each cluster has %" PRIu64 " blocks, which fits the grid, so the kernel was likely compiled for fewer",
               blocks);
    return explain_hint(explanation,
                        "use smaller clusters, or raise the third number of the kernel's __launch_bounds__");
}

static bool explain_size(const struct failed_call *failed, void *function, uint64_t blocks,
                         struct explanation *explanation) {
    if (blocks > PORTABLE_BLOCKS_MAX && kernels_function_attribute(function, KERNEL_LARGE_CLUSTERS) == 0) {
        explain_as(explanation, CAUSE_CLUSTER_SIZE,
                   "each cluster has %" PRIu64 " blocks, but a kernel that has not opted in may have at most %d",
                   blocks, PORTABLE_BLOCKS_MAX);
        return explain_hint(
            explanation, "use at most %d, or opt in to as many as the GPU takes, which is %d on an H100: %s",
            PORTABLE_BLOCKS_MAX, LARGE_BLOCKS_MAX,
            failed_advice(failed, "cudaFuncSetAttribute(kernel, cudaFuncAttributeNonPortableClusterSizeAllowed, 1)",
                          "cuFuncSetAttribute with CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED")
                .chars);
    }
    int most = 0;
    struct launch_config config = {.shape = failed->call->refusal->shape};
    if (DRIVER(cuOccupancyMaxPotentialClusterSize, &most, function, &config) != CODE_SUCCESS || most <= 0 ||
        blocks <= (uint64_t)most)
        return explain_bounds(failed, blocks, explanation);
    explain_as(explanation, CAUSE_CLUSTER_SIZE,
               "each cluster has %" PRIu64 " blocks, but this kernel can have at most %d on this GPU", blocks, most);
    return explain_hint(explanation, "use at most %d; cudaOccupancyMaxPotentialClusterSize gives that", most);
}

bool explain_cluster(const struct failed_call *failed, struct explanation *explanation) {
    const struct refusal *refusal = failed->call->refusal;
    void *function = refusal && refusal->what != REFUSED_LIMIT ? kernels_function(refusal->kernel) : NULL;
    if (!function) return false;
    uint32_t own[3];
    for (int axis = 0; axis < 3; axis++) {
        int length = kernels_function_attribute(function, KERNEL_CLUSTER_X + axis);
        own[axis] = length > 0 ? (uint32_t)length : 0;
    }
    if (is_given(own) && is_given(refusal->cluster) && memcmp(own, refusal->cluster, sizeof own) != 0) {
        explain_as(explanation, CAUSE_CLUSTER_SIZE, "the launch asks for clusters of %s, but the kernel requires %s",
                   args_format_extent(refusal->cluster).chars, args_format_extent(own).chars);
        return explain_hint(explanation, "leave the launch's attribute out, or the kernel's __cluster_dims__");
    }
    const uint32_t *cluster = is_given(own) ? own : refusal->cluster;
    if (!is_given(cluster)) {
        if (refusal->what != REFUSED_LAUNCH || kernels_function_attribute(function, KERNEL_NEEDS_CLUSTER) <= 0)
            return false;
        explain_as(explanation, CAUSE_CLUSTER_SIZE,
                   "the kernel must run in clusters, but neither it nor the launch gives their size");
        return explain_hint(explanation, "launch it with cudaLaunchKernelEx and cudaLaunchAttributeClusterDimension");
    }
    int major = contexts_gpu_attribute(failed->gpu, DEVICE_MAJOR);
    if (major > 0 && major < 9 && extent_volume(cluster) > 1) {
        explain_as(explanation, CAUSE_CLUSTER_SIZE, "the launch asks for clusters, which this GPU does not have");
        return explain_hint(
            explanation, "they take compute capability 9; leave the attribute out where cudaDevAttrClusterLaunch is 0");
    }
    return explain_grid(refusal->shape.grid, cluster, explanation) ||
           explain_size(failed, function, extent_volume(cluster), explanation);
}
