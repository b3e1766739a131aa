/* A grid or a block that is empty, or larger than any kernel can have on this GPU. */
#include <inttypes.h>

#include "diagnose/explainers.h"
#include "diagnose/integers.h"
#include "process/readable.h"
#include "state/kernels.h"
#include "state/refusals.h"

static const char AXES[] = "xyz";

static bool is_empty(const uint32_t extent[3]) { return !extent[0] || !extent[1] || !extent[2]; }

/* The first axis along which the extent is too long, or -1. */
static int axis_over(const uint32_t extent[3], const struct gpu *gpu, int first_attribute, int *limit) {
    for (int axis = 0; axis < 3; axis++) {
        *limit = contexts_gpu_attribute(gpu, first_attribute + axis);
        if (*limit > 0 && extent[axis] > (uint32_t)*limit) return axis;
    }
    return -1;
}

static bool explain_empty(const struct launch_shape *shape, struct explanation *explanation) {
    if (is_empty(shape->grid)) {
        explain_as(explanation, CAUSE_EMPTY_GRID, "the grid is %s, so it has no blocks",
                   args_format_extent(shape->grid).chars);
        return explain_hint(explanation,
                            "round the number of blocks up, as in (n + threads - 1) / threads, and skip "
                            "the launch when n is 0; an unused dimension is 1");
    }
    if (!is_empty(shape->block)) return false;
    explain_as(explanation, CAUSE_EMPTY_GRID, "the block is %s, so it has no threads",
               args_format_extent(shape->block).chars);
    return explain_hint(explanation,
                        "give it at least one thread in each dimension, and skip the launch when there is no work");
}

static bool advise_on_block(const struct launch_shape *shape, struct explanation *explanation) {
    for (int axis = 0; axis < 3; axis++) {
        if ((int32_t)shape->block[axis] < 0) return explain_wrapped_int(explanation, shape->block[axis]);
    }
    if (shape->block[1] > 1 || shape->block[2] > 1) {
        return explain_hint(explanation, "use a smaller block, such as dim3(%s), and a grid that is larger to match",
                            shape->block[2] > 1 ? "8, 8, 4" : "16, 16");
    }
    return explain_hint(explanation,
                        "use more blocks of fewer threads, such as <<<%" PRIu64
                        ", 256>>>; the order is <<<blocks, threads>>>",
                        ((uint64_t)shape->block[0] * shape->grid[0] + 255) / 256);
}

static bool explain_block(const struct launch_shape *shape, const struct gpu *gpu, struct explanation *explanation) {
    int most = contexts_gpu_attribute(gpu, DEVICE_THREADS_MAX);
    uint64_t threads = extent_volume(shape->block);
    if (most > 0 && threads > (uint64_t)most) {
        bool is_flat = threads == shape->block[0];
        explain_as(explanation, CAUSE_BLOCK_TOO_LARGE,
                   "each block has %" PRIu64 " threads%s, but this GPU allows at most %d", threads,
                   is_flat ? "" : phrase(", as %s", args_format_extent(shape->block).chars).chars, most);
        return advise_on_block(shape, explanation);
    }
    int axis = axis_over(shape->block, gpu, DEVICE_BLOCK_X_MAX, &most);
    if (axis < 0) return false;
    explain_as(explanation, CAUSE_BLOCK_TOO_LARGE, "the block's %c is %u threads, but this GPU allows at most %d there",
               AXES[axis], shape->block[axis], most);
    return explain_hint(explanation, "put the block's long side in x");
}

static bool explain_grid(const struct launch_shape *shape, const struct gpu *gpu, struct explanation *explanation) {
    int most;
    int axis = axis_over(shape->grid, gpu, DEVICE_GRID_X_MAX, &most);
    if (axis < 0) return false;
    explain_as(explanation, CAUSE_GRID_TOO_LARGE, "the grid's %c is %u blocks, but this GPU allows at most %d there",
               AXES[axis], shape->grid[axis], most);
    if ((int32_t)shape->grid[axis] < 0) return explain_wrapped_int(explanation, shape->grid[axis]);
    return explain_hint(explanation,
                        "put the grid's long side in x, which takes %d, or let each block loop over more work",
                        contexts_gpu_attribute(gpu, DEVICE_GRID_X_MAX));
}

static bool explain_cooperative(const struct refusal *refusal, const struct gpu *gpu, struct explanation *explanation) {
    const struct launch_shape *shape = &refusal->shape;
    void *function = kernels_function(refusal->kernel);
    int each = function ? (int)kernels_blocks_at_once(function, shape, 0) : 0;
    int most = each * contexts_gpu_attribute(gpu, DEVICE_MULTIPROCESSORS);
    if (most == 0 || extent_volume(shape->grid) <= (uint64_t)most) return false;
    explain_as(explanation, CAUSE_GRID_TOO_LARGE,
               "a cooperative grid must run all at once: it has %" PRIu64 " blocks, and this GPU holds %d of them",
               extent_volume(shape->grid), most);
    return explain_hint(explanation,
                        "launch at most %d and let each loop over more work; that is the number of "
                        "multiprocessors times cudaOccupancyMaxActiveBlocksPerMultiprocessor",
                        most);
}

/* Runtime 12 refuses these shapes by itself. Its structs hold the grid and the block as the driver's do. */
static bool read_shape(const struct failed_call *failed, struct launch_shape *shape) {
    if (failed->call->refusal) {
        *shape = failed->call->refusal->shape;
        return true;
    }
    if (!failed->is_runtime) return false;
    if (failed->arg_count > 2 && failed->args[1].type == ARG_DIM3) {
        memcpy(shape->grid, failed->args[1].dim3, sizeof shape->grid);
        memcpy(shape->block, failed->args[2].dim3, sizeof shape->block);
        return true;
    }
    const struct arg *node = strstr(failed->name, "KernelNode") ? failed_pointer(failed, "pNodeParams") : NULL;
    uintptr_t held =
        node ? node->number + offsetof(struct kernel_node, shape) : value_or(failed_pointer(failed, "config"), 0);
    if (!held || !readable((const void *)held, sizeof *shape)) return false;
    memcpy(shape, (const void *)held, sizeof *shape);
    return true;
}

bool explain_shape(const struct failed_call *failed, struct explanation *explanation) {
    const struct refusal *refusal = failed->call->refusal;
    if (failed->code == CODE_COOPERATIVE_TOO_LARGE)
        return refusal && explain_cooperative(refusal, failed->gpu, explanation);
    struct launch_shape shape = {0};
    return read_shape(failed, &shape) &&
           (explain_empty(&shape, explanation) || explain_block(&shape, failed->gpu, explanation) ||
            explain_grid(&shape, failed->gpu, explanation));
}
