/* The fake driver: streams, events, launches and captures. */
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "fake_gpu.h"

static _Thread_local int capture_mode;
static _Thread_local struct stream *per_thread;
static _Thread_local bool launch_overlaps;
static _Atomic int marks_written, queries;

int fake_marks_written(void) { return marks_written; }

int fake_queries(void) { return queries; }

struct stream *stream_of(void *handle) {
    if (handle == STREAM_PER_THREAD && (!per_thread || per_thread->destroyed)) {
        per_thread = gpu_new_stream(current_context(), true);
    }
    struct stream *stream = handle == STREAM_PER_THREAD ? per_thread : handle;
    if (handle < STREAM_PER_THREAD) stream = current_context()->legacy;
    if (stream->destroyed) abort(); /* the real one crashes too */
    if (handle <= STREAM_PER_THREAD) progress_note_default(stream);
    return stream;
}

int cuStreamCreateWithPriority(void **stream, unsigned flags, int priority) {
    *stream = gpu_new_stream(current_context(), !(flags & STREAM_NON_BLOCKING));
    stream_of(*stream)->priority = priority;
    return fake_state();
}

int cuStreamCreate(void **stream, unsigned flags) { return cuStreamCreateWithPriority(stream, flags, 0); }

int cuStreamGetPriority(void *stream, int *priority) {
    *priority = stream_of(stream)->priority;
    return fake_state();
}

int cuStreamDestroy_v2(void *stream) {
    stream_of(stream)->destroyed = true;
    return 0;
}

int cuStreamGetCtx(void *stream, void **context) {
    *context = stream_of(stream)->context;
    return fake_state();
}

int cuStreamGetFlags(void *stream, unsigned *flags) {
    *flags = stream_of(stream)->blocks ? 0 : STREAM_NON_BLOCKING;
    return fake_state();
}

int cuThreadExchangeStreamCaptureMode(int *mode) {
    int previous = capture_mode;
    capture_mode = *mode;
    *mode = previous;
    return 0;
}

/* A wait breaks the capture of its own stream, and, outside relaxed mode, every capture. */
static bool breaks_capture(const struct stream *waited_for) {
    bool broke = false;
    for (struct stream *stream = gpu_streams(); stream; stream = stream->next) {
        if (!stream->capture || (stream != waited_for && capture_mode == CAPTURE_MODE_RELAXED)) continue;
        stream->capture = INVALIDATED;
        broke = true;
    }
    return broke;
}

/* Null stands for all of the context's streams, and the legacy stream for the blocking ones. */
static int wait_for(struct stream *wanted, bool blocks) {
    int code = fake_state() ? fake_state() : breaks_capture(wanted) ? 900 : 0;
    const struct context *context = wanted ? wanted->context : current_context();
    for (struct stream *stream = gpu_streams(); stream && !code; stream = stream->next) {
        bool is_covered = !wanted || stream == wanted || (wanted == context->legacy && stream->blocks);
        if (stream->context == context && is_covered) code = gpu_wait(gpu_place(stream), blocks);
    }
    return code;
}

int cuStreamQuery(void *stream) {
    queries++;
    return wait_for(stream_of(stream), false);
}

int cuStreamSynchronize(void *stream) { return wait_for(stream_of(stream), true); }

int cuCtxSynchronize(void) { return wait_for(NULL, true); }

int cuCtxSynchronize_v2(void *context) { return wait_for(NULL, true); }

static int queue(void *stream, struct operation operation) {
    if (!fake_state()) gpu_queue(stream_of(stream), operation);
    return fake_state();
}

int cuEventCreate(void **event, unsigned flags) {
    if (!event) return 1;
    *event = calloc(1, sizeof(struct event));
    ((struct event *)*event)->context = current_context();
    return 0;
}

int cuEventDestroy_v2(void *event) {
    free(event);
    return 0;
}

int cuEventRecord(void *event, void *stream) {
    if (!event || ((struct event *)event)->context != stream_of(stream)->context) return 400;
    if (!fake_state()) *(struct place *)event = gpu_queue(stream_of(stream), (struct operation){0});
    return fake_state();
}

int cuEventQuery(void *event) {
    queries++;
    return gpu_wait(*(struct place *)event, false);
}

int cuEventSynchronize(void *event) { return gpu_wait(*(struct place *)event, true); }

int cuStreamWaitEvent(void *stream, void *event, unsigned flags) {
    return queue(stream, (struct operation){.after = *(struct place *)event});
}

void operation_set_words(struct operation *operation, const struct fake_kernel *kernel, struct launch_shape shape,
                         void *const *arguments) {
    for (size_t i = 0, at = 0; kernel->code && kernel->parameter_sizes[i]; at += (kernel->parameter_sizes[i++] + 7) / 8)
        memcpy(&operation->words[at], arguments[i], kernel->parameter_sizes[i]);
    operation->words[WORD_OF_ROWS] = shape.grid[1];
}

int cuLaunchKernel(const void *kernel, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,
                   unsigned block_y, unsigned block_z, unsigned shared, void *handle, void **args, void **extra) {
    if (fake_state()) return fake_state();
    struct stream *stream = stream_of(handle);
    if (!kernel) return 400;
    struct launch_shape shape = {{grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, shared};
    int refusal = stream->context == current_context() ? limits_check(kernel, shape) : 400;
    if (refusal) return refusal;
    if (stream->capture == INVALIDATED) return 901;
    if (stream->capture) {
        graph_capture(stream, &(struct kernel_node){(void *)kernel, shape, args, extra});
        return 0;
    }
    const struct fake_kernel *fake = kernel;
    if (fake->blocks_its_launch) {
        *fake->blocks_its_launch = 1;
        while (*fake->blocks_its_launch) sched_yield();
    }
    struct operation operation = {.fault = fake->fault,
                                  .dump = dumps_prepare(fake, shape, args),
                                  .waits_for = fake->waits_for,
                                  .slot = progress_add_kernel(stream, fake),
                                  .overlaps = launch_overlaps,
                                  .assertion = fake->assertion,
                                  .code = fake->code};
    operation_set_words(&operation, fake, shape, args);
    module_prepare(&operation, fake, shape, module_copy_arguments(fake, args, extra));
    struct place place = gpu_queue(stream, operation);
    return getenv("CUDA_LAUNCH_BLOCKING") ? gpu_wait(place, true) : 0;
}

int cuLaunchKernelEx(const struct launch_config *config, const void *kernel, void **args, void **extra) {
    if (!config) return 1;
    const struct launch_shape *shape = &config->shape;
    launch_overlaps = config->attribute_count && config->attributes->id == ATTRIBUTE_OVERLAP;
    int code = cuLaunchKernel(kernel, shape->grid[0], shape->grid[1], shape->grid[2], shape->block[0], shape->block[1],
                              shape->block[2], shape->shared_bytes, config->stream, args, extra);
    launch_overlaps = false;
    return code;
}

static void (*callback)(void *);

static void *call_back(void *flag) {
    callback(flag);
    *(_Atomic int *)flag = 1;
    return NULL;
}

/* It holds the stream until the flag is set. A function runs on a thread of the driver's, which then sets the flag. */
int cuLaunchHostFunc(void *stream, void (*function)(void *), void *flag) {
    pthread_t thread;
    if (function) callback = function;
    if (function && pthread_create(&thread, NULL, call_back, flag) == 0) pthread_detach(thread);
    return queue(stream, (struct operation){.waits_for = flag});
}

static void *call_in_order(void *words) {
    ((void (*)(void *, int, void *))((uint64_t *)words)[0])((void *)((uint64_t *)words)[1], 0,
                                                            (void *)((uint64_t *)words)[2]);
    return NULL;
}

static int call_on_thread(const uint64_t *words) {
    pthread_t thread;
    return pthread_create(&thread, NULL, call_in_order, (void *)words) ?: pthread_join(thread, NULL);
}

int cuStreamAddCallback(void *stream, void *function, void *data, unsigned flags) {
    return queue(stream, (struct operation){.code = call_on_thread,
                                            .words = {(uintptr_t)function, (uintptr_t)stream, (uintptr_t)data}});
}

/* Whatever the value, it waits until the word is not 0. */
int cuStreamWaitValue32_v2(void *stream, void *word, uint32_t value, unsigned flags) {
    return queue(stream, (struct operation){.waits_for = (void *)bytes_of(word, sizeof value, true)});
}

int cuEventElapsedTime_v2(float *milliseconds, void *start, void *end) {
    *milliseconds = 0;
    return cuEventQuery(start) ?: cuEventQuery(end);
}

/* These two order the GPU's work no more than running it at once does. */
int cuCtxRecordEvent(void *context, void *event) { return fake_state(); }
int cuCtxWaitEvent(void *context, void *event) { return fake_state(); }

static int set_bytes(const uint64_t *words) {
    memset((void *)words[0], (int)words[1], words[2]);
    return 0;
}

int cuMemsetD8Async(void *pointer, unsigned char value, size_t size, void *stream) {
    char *bytes = bytes_of(pointer, size, true);
    if (bytes) return queue(stream, (struct operation){.code = set_bytes, .words = {(uintptr_t)bytes, value, size}});
    return queue(stream, (struct operation){.fault = pointer ? 0 : 700});
}

int cuStreamWriteValue32_v2(void *handle, void *word, uint32_t value, unsigned flags) {
    if (getenv("FAKE_REFUSES_MARKS")) return 801;
    const struct stream *stream = stream_of(handle);
    if (stream->capture || !bytes_of(word, sizeof value, true))
        abort(); /* it would change the program's graph, or fault */
    marks_written++;
    return queue(handle, (struct operation){.word = (void *)bytes_of(word, sizeof value, true), .value = value});
}

int cuFuncGetName(const char **name, const struct fake_kernel *kernel) { return 400; }

int cuKernelGetName(const char **name, const struct fake_kernel *kernel) {
    if (!fake_state()) *name = kernel->symbol;
    return fake_state();
}

int cuKernelGetParamInfo(const struct fake_kernel *kernel, size_t index, size_t *offset, size_t *size) {
    if (kernel->function) return module_parameter(kernel, index, offset, size) ? fake_state() : 1;
    if (index >= sizeof kernel->parameter_sizes || !kernel->parameter_sizes[index]) return 1;
    *offset = 32 * index;
    *size = kernel->parameter_sizes[index];
    return fake_state();
}

int cuStreamIsCapturing(void *stream, int *status) {
    if (!fake_state()) *status = stream_of(stream)->capture;
    return fake_state();
}
