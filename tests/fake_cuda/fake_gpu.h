/* Within the fake driver: contexts, and the queues of work that its GPU runs. */
#pragma once

#include <stdbool.h>

#include "fake_cuda.h"

enum { NOT_CAPTURING, CAPTURING, INVALIDATED };

/* What follows a fault. In the last two a wait succeeds or never ends. */
enum dumping { CALLS_FAIL, KERNEL_STANDS, KERNEL_HAS_ENDED };

struct context {
    enum dumping dumping;
    int fault;          /* its GPU has stopped for this */
    _Atomic int sticky; /* and the driver has noticed */
    int retains;
    struct stream *legacy;
    void *legacy_object; /* see driver_progress.c */
};

struct stream {
    void *objects[2]; /* one of them is set; see driver_progress.c */
    struct stream *next;
    struct context *context;
    bool blocks, destroyed;
    int priority;
    struct operation *first, *last;
    uint64_t queued, done;
    _Atomic int capture;
    struct graph *graph;
};

/* The first `count` operations of a stream. */
struct place {
    struct stream *stream;
    uint64_t count;
};

struct event {
    struct place place;
    struct context *context;
};

/* Where the GPU writes a kernel's start and its end. Either can be null. */
struct slot_use {
    _Atomic uint32_t *at_start, *at_end;
    uint32_t finished;
};

/* A kernel in C gets its arguments as words, and after them the second extent of its grid. */
enum { WORD_OF_ROWS = 82 };

struct operation {
    struct operation *next;
    struct place after;
    int fault;
    struct fake_fault *dump;
    const _Atomic int *waits_for;
    _Atomic uint32_t *word; /* it writes `value` there */
    uint32_t value;
    struct slot_use slot;
    bool overlaps, has_started;
    int looks_left; /* it runs until it has been waited for so often */
    const char *assertion;
    int (*code)(const uint64_t *words);
    uint64_t words[WORD_OF_ROWS + 1];
};

struct context *current_context(void);
struct context *primary_of(struct context *context); /* which owns the memory of a green one */
int device_of(const struct context *context);
int fake_state(void);
int fake_refuse(int code, const char *reason);
void print_assert(const char *condition);

void memory_reset(const struct context *context);
int memory_spoil(const uint64_t *words); /* the start and the size */
bool memory_is_on_gpu(const void *pointer);

/* Where the bytes are, or null if a copy of that range is refused. */
char *bytes_of(const void *pointer, size_t size, bool must_be_known);

void dumps_read_variables(void);
void dumps_begin_context(int device);
bool dumps_are_on(void); /* in the current context */
const char *dumps_path(void);

/* What the dump of this launch will show, or null if there will be none. */
struct fake_fault *dumps_prepare(const struct fake_kernel *kernel, struct launch_shape shape, void **args);
enum dumping dumps_begin(struct fake_fault *fault);

/* The code with which such a launch is refused, or 0. */
int limits_check(const struct fake_kernel *kernel, struct launch_shape shape);

struct stream *stream_of(void *handle);
struct stream *gpu_new_stream(struct context *context, bool blocks);
struct stream *gpu_streams(void);

void operation_set_words(struct operation *operation, const struct fake_kernel *kernel, struct launch_shape shape,
                         void *const *arguments);

/* These keep the order of the legacy stream. Waits return 0, the sticky code or, if they do not block, 600. */
struct place gpu_queue(struct stream *stream, struct operation operation);
struct place gpu_place(struct stream *stream);
int gpu_wait(struct place place, bool blocks);
void gpu_reset(struct context *context);
bool gpu_is_idle(void);

/* The driver's record of progress. A graph's chain is what its handle points to, among other things. */
void progress_add_stream(struct stream *stream);
void progress_note_default(struct stream *stream);
struct slot_use progress_add_kernel(struct stream *stream, const struct fake_kernel *kernel);
void *progress_new_chain(void);
struct slot_use progress_add_graph(void *chain);

/* Adds a launch to the graph that the stream is capturing. */
void graph_capture(struct stream *stream, const struct kernel_node *params);

/* Where a kernel finds the byte at this address, or null if that faults. */
unsigned char *memory_for_kernel(uintptr_t address);

const struct fake_kernel *scanner_kernel(const char *name);

/* For kernels with PTX. The third returns null for any other, and the last then does nothing. */
int module_target(const struct fake_kernel *kernel);
bool module_parameter(const struct fake_kernel *kernel, size_t index, size_t *offset, size_t *size);
void **module_copy_arguments(const struct fake_kernel *kernel, void *const *arguments, void *const *extra);
void module_prepare(struct operation *operation, const struct fake_kernel *kernel, struct launch_shape shape,
                    void **arguments);
