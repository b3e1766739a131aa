#include "checks/kernel/shadow_kernels.h"

#include "checks/kernel/device.h"
#include "process/coverage.h"
#include "process/driver.h"
#include "state/extensions.h"
#include "state/own_calls.h"
#include "state/submit.h"

enum { THREADS = 256, BLOCKS_MAX = 2048, PART_BYTES = 16 };

extern const char shadow_kernels_ptx[];

struct kernels {
    bool is_tried;
    void *search, *_Atomic mark;
};

static struct extension loaded = {.of = RECORD_CONTEXT, .size = sizeof(struct kernels)};

static struct kernels *kernels_of(const struct context *context) { return extension_of(context, &loaded); }

void shadow_kernels_start(void) { extension_reserve(&loaded); }
bool shadow_kernels_are_loaded(const struct context *context) { return kernels_of(context)->mark; }
void shadow_kernels_forget(const struct context *context) { *kernels_of(context) = (struct kernels){0}; }

void shadow_kernels_load(const struct context *context) {
    struct kernels *kernels = kernels_of(context);
    if (kernels->is_tried) return;
    kernels->is_tried = true;
    struct own_calls calls;
    void *module;
    void *mark;
    bool is_loaded = own_calls_enter(&calls, context) && !device_open(context) &&
                     !DRIVER(cuModuleLoadDataEx, &module, shadow_kernels_ptx, 0, NULL, NULL) &&
                     !DRIVER(cuModuleGetFunction, &kernels->search, module, "cudacheck_search") &&
                     !DRIVER(cuModuleGetFunction, &mark, module, "cudacheck_mark");
    own_calls_leave(&calls);
    if (is_loaded) kernels->mark = mark;
    if (!is_loaded) coverage_add_gap("the driver refused our own kernels", "reads of unwritten global memory");
}

bool shadow_kernels_clear(struct shadow_queue queue, uint64_t address, uint64_t size) {
    submit_begin_rival(queue.stream);
    int code = DRIVER(cuMemsetD8Async, address, SHADOW_UNWRITTEN, size, queue.handle);
    submit_end_rival(queue.stream);
    return code == CODE_SUCCESS;
}

static bool launch(struct shadow_queue queue, void *kernel, uint64_t parts, void **arguments) {
    unsigned threads = (unsigned)min_u64(parts, THREADS);
    unsigned blocks = (unsigned)min_u64((parts + THREADS - 1) / THREADS, BLOCKS_MAX);
    submit_begin_rival(queue.stream);
    int code = DRIVER(cuLaunchKernel, kernel, blocks, 1, 1, threads, 1, 1, 0, queue.handle, arguments, NULL);
    submit_end_rival(queue.stream);
    return code == CODE_SUCCESS;
}

bool shadow_kernels_mark(struct shadow_queue queue, struct shadow_rows to, struct shadow_rows from, uint64_t width,
                         uint64_t height) {
    uint64_t parts = width / PART_BYTES + 2;
    uint64_t total = parts * height;
    return !width || launch(queue, kernels_of(contexts_owner(queue.stream->context))->mark, total,
                            (void *[]){&to.shadow, &to.start, &to.pitch, &from.shadow, &from.start, &from.pitch, &width,
                                       &parts, &total});
}

bool shadow_kernels_search(struct shadow_queue queue, uint64_t address, uint64_t size, uint64_t flag) {
    return launch(queue, kernels_of(contexts_owner(queue.stream->context))->search, size / PART_BYTES,
                  (void *[]){&address, &size, &flag});
}
