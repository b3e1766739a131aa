/* What a program queues on a stream, as its history keeps it. */
#pragma once

#include "api/cuda_abi.h"
#include "stack/site.h"
#include "state/kernels.h"
#include "state/progress.h"

/* All the work of a history before this position. Without a history it is no work. */
struct point {
    struct history *history;
    uint64_t position;
};

enum work_kind {
    WORK_NOTHING,
    WORK_KERNEL,
    WORK_GRAPH,
    WORK_COPY,  /* no launch, but it can fault: a copy, a memset, an operation on a word */
    WORK_PAUSE, /* it holds the stream for something that we do not see, such as a host function */
    WORK_WAIT,  /* it holds the stream until `awaited` has finished */
};

struct work {
    uint8_t kind;
    bool marked : 1;        /* it cannot start before a mark with its position has been written */
    bool overlaps : 1;      /* it may start before the kernel before it has ended */
    bool may_launch : 1;    /* a copy or a memset that the driver may run as a kernel */
    bool is_unmeasured : 1; /* a graph's kernel whose variant kernels_measure had not seen */
    uint16_t argument_size;
    struct launch_shape shape;
    uint64_t order;    /* by history_clock; UINT64_MAX until the driver has it */
    uint64_t added_at; /* by history_clock, before the driver got it */
    uint64_t arguments_at;
    union {
        struct kernel *kernel; /* or null */
        uint64_t graph;        /* see graphs_version */
    };
    union {
        struct site site;
        struct point awaited;
        uintptr_t ends[2]; /* of a copy: where it writes and where it reads, or 0 */
    };
    struct token token;
};

static inline bool work_is_launch(const struct work *work) {
    return work->kind == WORK_KERNEL || work->kind == WORK_GRAPH;
}
