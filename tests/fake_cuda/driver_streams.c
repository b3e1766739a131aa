/* The fake driver: streams, launches, captures and graphs. */
#include <sched.h>
#include <stdbool.h>
#include <stdlib.h>

#include "api/cuda_abi.h"
#include "fake_cuda.h"

enum { STREAMS_MAX = 256, NODES_MAX = 8, GRAPHS_MAX = 16 };
enum { NOT_CAPTURING, CAPTURING, INVALIDATED };

struct graph {
    struct kernel_node nodes[NODES_MAX];
    size_t count;
    void *last;
};

static struct stream {
    _Atomic int fault;
    const _Atomic int *_Atomic held_by;
    _Atomic int capture;
    bool destroyed;
    struct graph *graph;
} streams[STREAMS_MAX];
static _Atomic size_t stream_count = 1;
static struct graph graphs[GRAPHS_MAX];
static _Atomic size_t graph_count;
static _Thread_local int capture_mode;

static struct stream *stream_of(void *handle) {
    struct stream *stream = handle > STREAM_PER_THREAD ? handle : &streams[0];
    if (stream->destroyed) abort(); /* the real one crashes too */
    return stream;
}

int cuStreamDestroy_v2(void *stream) {
    stream_of(stream)->destroyed = true;
    return 0;
}

int cuStreamCreate(void **stream, unsigned flags) {
    *stream = &streams[stream_count++];
    return fake_state();
}

int cuStreamGetId(void *stream, uint64_t *id) {
    *id = stream_of(stream) - streams;
    return 0;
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
    for (struct stream *stream = streams; stream < streams + stream_count; stream++) {
        if (!stream->capture || (stream != waited_for && capture_mode == CAPTURE_MODE_RELAXED)) continue;
        stream->capture = INVALIDATED;
        broke = true;
    }
    return broke;
}

int cuStreamQuery(void *handle) {
    struct stream *stream = stream_of(handle);
    if (fake_state()) return fake_state();
    if (breaks_capture(stream)) return 900;
    const _Atomic int *flag = stream->held_by;
    if (flag && !*flag) return 600;
    stream->held_by = NULL;
    int fault = stream->fault;
    stream->fault = 0;
    return fault ? fake_fault(fault) : 0;
}

int cuStreamSynchronize(void *stream) {
    int code;
    while ((code = cuStreamQuery(stream)) == 600) sched_yield();
    return code;
}

int cuCtxSynchronize(void) {
    int code = 0;
    for (size_t i = 0; i < stream_count && !code; i++) code = cuStreamSynchronize(&streams[i]);
    return code;
}

static void enqueue(struct stream *stream, const struct fake_kernel *kernel) {
    if (kernel->fault) stream->fault = kernel->fault;
    if (kernel->waits_for) stream->held_by = kernel->waits_for;
}

int cuLaunchKernel(const void *kernel, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,
                   unsigned block_y, unsigned block_z, unsigned shared, void *handle, void **args, void **extra) {
    struct stream *stream = stream_of(handle);
    if (fake_state()) return fake_state();
    if (!kernel) return 400;
    if (block_x * block_y * block_z > 1024 || !grid_x) return fake_refuse(1, "the fake driver refuses this shape");
    if (stream->capture == INVALIDATED) return 901;
    if (stream->capture) {
        struct kernel_node *node = stream->graph->last = &stream->graph->nodes[stream->graph->count++];
        *node = (struct kernel_node){.function = (void *)kernel,
                                     .shape = {{grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, shared}};
    } else {
        enqueue(stream, kernel);
    }
    return 0;
}

int cuLaunchKernelEx(const struct launch_config *config, const void *kernel, void **args, void **extra) {
    if (!config) return 1;
    const struct launch_shape *shape = &config->shape;
    return cuLaunchKernel(kernel, shape->grid[0], shape->grid[1], shape->grid[2], shape->block[0], shape->block[1],
                          shape->block[2], shape->shared_bytes, config->stream, args, extra);
}

/* The function is taken to run until the flag is set. */
int cuLaunchHostFunc(void *stream, void (*function)(void *), void *flag) {
    stream_of(stream)->held_by = flag;
    return fake_state();
}

int cuMemsetD8Async(void *pointer, unsigned char value, size_t size, void *stream) {
    return cuMemsetD8_v2(pointer, value, size);
}

int cuKernelGetName(const char **name, const struct fake_kernel *kernel) {
    if (!fake_state()) *name = kernel->symbol;
    return fake_state();
}

int cuStreamBeginCapture_v2(void *stream, int mode) {
    stream_of(stream)->graph = &graphs[graph_count++];
    stream_of(stream)->capture = CAPTURING;
    return 0;
}

int cuStreamEndCapture(void *stream, void **graph) {
    int code = stream_of(stream)->capture == INVALIDATED ? 901 : 0;
    stream_of(stream)->capture = NOT_CAPTURING;
    *graph = stream_of(stream)->graph;
    return code;
}

int cuStreamIsCapturing(void *stream, int *status) {
    *status = stream_of(stream)->capture;
    return fake_state();
}

int cuStreamGetCaptureInfo_v3(void *stream, int *status, uint64_t *id, void **graph, void ***last, const void **edges,
                              size_t *count) {
    *graph = stream_of(stream)->graph;
    *last = &stream_of(stream)->graph->last;
    *count = 1;
    return cuStreamIsCapturing(stream, status);
}

int cuGraphGetNodes(struct graph *graph, void **nodes, size_t *count) {
    for (size_t i = 0; nodes && i < graph->count; i++) nodes[i] = &graph->nodes[i];
    *count = graph->count;
    return 0;
}

int cuGraphNodeGetType(void *node, int *type) {
    *type = NODE_KERNEL;
    return 0;
}

int cuGraphKernelNodeGetParams_v2(const struct kernel_node *node, struct kernel_node *params) {
    *params = *node;
    return 0;
}

int cuGraphInstantiateWithFlags(void **executable, void *graph, uint64_t flags) {
    *executable = graph;
    return 0;
}

int cuGraphLaunch(void *executable, void *stream) {
    const struct graph *graph = executable;
    for (size_t i = 0; i < graph->count; i++) enqueue(stream_of(stream), graph->nodes[i].function);
    return fake_state();
}
