/* Within the fake driver: contexts, and the queues of work that its GPU runs. */
#pragma once

#include <stdbool.h>

#include "fake_cuda.h"

enum { NOT_CAPTURING, CAPTURING, INVALIDATED };

struct context {
    int fault;          /* its GPU has stopped for this */
    _Atomic int sticky; /* and the driver has noticed */
    int retains;
    struct stream *legacy;
    char *pinned;
    size_t pinned_size;
};

struct stream {
    struct stream *next;
    struct context *context;
    bool blocks, destroyed;
    int priority;
    struct operation *first, *last;
    uint64_t queued, done;
    _Atomic int capture;
    struct graph *graph;
};

/* The first `count` operations of a stream. It is also an event. */
struct place {
    struct stream *stream;
    uint64_t count;
};

struct operation {
    struct operation *next;
    struct place after;
    int fault;
    const _Atomic int *waits_for;
    _Atomic uint32_t *word; /* it writes `value` there */
    uint32_t value;
};

struct context *current_context(void);
int fake_state(void);
int fake_refuse(int code, const char *reason);

struct stream *stream_of(void *handle);
struct stream *gpu_new_stream(struct context *context, bool blocks);
struct stream *gpu_streams(void);

/* These keep the order of the legacy stream. Waits return 0, the sticky code or, if they do not block, 600. */
struct place gpu_queue(struct stream *stream, struct operation operation);
struct place gpu_place(struct stream *stream);
int gpu_wait(struct place place, bool blocks);
void gpu_reset(struct context *context);

/* Adds a launch to the graph that the stream is capturing. */
void graph_capture(struct stream *stream, const struct kernel_node *params);
