/* A finding. Every output renders this struct. What does not apply is null, or has a count of 0. */
#pragma once

#include "api/cuda_abi.h"
#include "process/args.h"
#include "report/kinds.h"
#include "stack/frames.h"

enum severity { SEVERITY_ERROR, SEVERITY_WARNING, SEVERITY_NOTE, SEVERITY_COUNT };

enum { FINDING_ID_SIZE = 17, GPU_UUID_SIZE = 41 };

struct gpu {
    int index;
    char uuid[GPU_UUID_SIZE]; /* empty if the driver would not say */
    bool has_mps;
    bool reaches_host; /* its kernels can follow a pointer to pageable memory */
};

/* Which of a launch's threads it was. */
struct kernel_threads {
    enum { KNOWN_NOTHING, KNOWN_BLOCK, KNOWN_WARP, KNOWN_THREAD } known;
    uint32_t block[3];
    uint32_t first[3], last[3]; /* of its warp; or the first is the thread itself */
};

/* What it holds is sure, even where the launch is only a suspect. */
struct kernel_location {
    struct stack stack; /* its frames have no module, and their offsets count from the start of a function */
    struct kernel_threads threads;
};

/* What a kernel did at its location. */
struct kernel_access {
    const char *space, *op;
    uint32_t size;
};

/* The part that a GPU core dump had in a fault. */
struct dump_note {
    const char *exception;
    const char *problem; /* why there is no line */
    const char *file;    /* if it is kept */
    bool has_aborted;    /* the driver has ended the program */
};

struct described_pointer {
    const char *name;
    uintptr_t address;
    const char *memory; /* "host", or the kind of its allocation */
    const char *text;
    uintptr_t start; /* of its allocation, if it has a size */
    size_t size;
    int gpu; /* negative if it is on none, or that is not known */
    bool is_freed;
};

/* Another place in the story. */
struct related {
    const char *role;
    const char *lead; /* for the text, before "at" */
    struct stack stack;
    const char *pointer;             /* the name of the one whose allocation this is about */
    uint64_t bytes;                  /* that the place holds */
    struct kernel_location location; /* if it is a launch */
};

struct blamed_launch {
    const char *kernel;        /* its signature */
    struct launch_shape shape; /* a grid or block of 0 is not known */
    uintptr_t stream;
    struct stack stack;       /* where it was launched, or captured into a graph or added to one */
    struct stack graph_stack; /* where its graph was launched */
    bool in_graph;
    bool is_unseen;         /* only a dump tells of it, so its stream and stack are not known */
    uint64_t times;         /* how many launches that nothing tells apart it stands for */
    const struct arg *args; /* without names */
    size_t arg_count;
    struct kernel_location location;
};

/* The process, and what it was running. */
struct origin {
    long pid;
    long rank;        /* negative if it has none */
    const char *host; /* null for the one that shows the finding */
    const char *program;
    const char *script; /* or module, if the program is Python */
    const char *test;
    const char *earlier_test; /* the one that made the launches to blame, if it has ended; set with those */
};

struct finding {
    char id[FINDING_ID_SIZE]; /* findings_add sets these two */
    struct origin origin;
    const char *kind;
    enum severity severity;
    const char *message;
    const char *cause;
    const char *likelihood; /* of a cause that is not sure */
    const char *why;
    const char *hint;

    uint64_t attempt;     /* its number in the process, if a retry can take it back; else 0 */
    const char *occasion; /* when a fault that no call met was found */
    const char *call;
    const struct arg *args;
    size_t arg_count;
    const char *kernel; /* the one that this call failed to launch */
    struct {
        int code;
        const char *name;
        const char *text;
    } error;
    const char *driver_log; /* each line ends in a line break */
    struct stack stack;

    struct blamed_launch *launches; /* likeliest first */
    size_t launch_count;
    uint64_t launches_omitted; /* suspects that are not listed */
    uint64_t launches_later;   /* on the guilty one's stream, before the fault was seen */
    bool certain;
    bool history_overflowed;

    struct kernel_access access;
    struct dump_note dump;
    const char *assertion;
    uint64_t bytes;
    const char *side;     /* of the allocation that was overrun */
    uint64_t allocations; /* that were leaked */
    const struct described_pointer *pointers;
    size_t pointer_count;
    const struct related *related;
    size_t related_count;
    const char *diagram; /* each line ends in a line break */

    const struct gpu *gpu;
};

static inline const char *severity_name(enum severity severity) {
    return severity == SEVERITY_ERROR ? "error" : severity == SEVERITY_WARNING ? "warning" : "note";
}

/* The stack at which the user should look first. */
static inline const struct stack *finding_place(const struct finding *finding) {
    const struct blamed_launch *launch = finding->launch_count ? &finding->launches[0] : NULL;
    return !launch ? &finding->stack : launch->is_unseen ? &launch->location.stack : &launch->stack;
}

/* Then the finding's own call and stack only say who noticed. */
static inline bool finding_is_about_launches(const struct finding *finding) {
    return kinds_blame_launches(finding->kind) ||
           (finding->launch_count && strcmp(finding->kind, kinds_name(KIND_UNINITIALIZED)) == 0);
}

/* Then finding_place is only where a suspect was launched, or, without one, where the trouble was noticed. */
static inline bool finding_place_is_in_doubt(const struct finding *finding) {
    return finding_is_about_launches(finding) && !finding->certain;
}
