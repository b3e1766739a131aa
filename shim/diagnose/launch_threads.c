/* A block that is too large for its kernel: for its registers, or for the bounds that it was compiled with. */
#include <inttypes.h>

#include "diagnose/explainers.h"
#include "state/kernels.h"
#include "state/refusals.h"

/* A thread gets registers in steps of 8, and a block gets them for 4 warps at a time. */
enum { REGISTER_STEP = 8, THREAD_STEP = 128 };

static uint64_t round_up(uint64_t number, uint64_t step) { return (number + step - 1) / step * step; }

bool explain_threads(const struct failed_call *failed, struct explanation *explanation) {
    const struct refusal *refusal = failed->call->refusal;
    if (!refusal) return false;
    uint64_t threads = extent_volume(refusal->shape.block);
    int most = kernels_attribute(refusal->kernel, KERNEL_THREADS_MAX);
    int registers = kernels_attribute(refusal->kernel, KERNEL_REGISTERS);
    int available = contexts_gpu_attribute(failed->gpu, DEVICE_REGISTERS_MAX);
    if (most <= 0 || registers < 0 || available <= 0 || threads <= (uint64_t)most) return false;

    uint64_t each = round_up((uint64_t)registers, REGISTER_STEP);
    bool has_bounds = each * round_up((uint64_t)most + 1, THREAD_STEP) <= (uint64_t)available;
    if (has_bounds || failed->code != CODE_OUT_OF_RESOURCES) {
        explain_as(explanation, CAUSE_BLOCK_TOO_LARGE,
                   "each block has %" PRIu64 " threads, but the kernel %s at most %d", threads,
                   has_bounds ? "was compiled for" : "can run with", most);
        return explain_hint(explanation,
                            "launch at most %d threads in a block, or give the kernel __launch_bounds__(%" PRIu64 ")",
                            most, threads);
    }
    uint64_t counted = round_up(threads, THREAD_STEP);
    bool is_rounded = each != (uint64_t)registers || counted != threads;
    explain_as(explanation, CAUSE_TOO_MANY_REGISTERS,
               "the kernel uses %d registers a thread, so a block of %" PRIu64 " threads needs %" PRIu64
               "%s, but this GPU has %d for a block",
               registers, threads, each * counted,
               is_rounded ? phrase(" (rounded up to %" PRIu64 " times %" PRIu64 ")", each, counted).chars : "",
               available);
    return explain_hint(explanation,
                        "launch at most %d threads in a block, or give the kernel __launch_bounds__(%" PRIu64
                        ") so that it is compiled to use fewer registers",
                        most, threads);
}
