/* A launch of a twin, as a violation's number leads back to it. */
#pragma once

#include "checks/kernel/twin.h"
#include "state/captures.h"

enum { PARAMETERS_PASSED_MAX = 1024, ROOTS_MAX = 512, ARGUMENT_BYTES_KEPT = 128 };

/* The numbers of a graph's nodes have this bit. */
#define NUMBER_OF_NODE (UINT32_C(1) << 31)

struct checked_launch {
    uint32_t number, twin;
    struct kernel *kernel;
    struct launch_shape shape;
    bool has_arguments, in_graph;
    struct site site, graph_site;
    const struct stream *stream; /* null if the launch is no longer known */
    uint64_t clock;              /* by history_clock: a free before it has an earlier one */
    struct moment captured;      /* of a node */
    uint64_t guesses;            /* see checked_launch_guessed */
    char arguments[ARGUMENT_BYTES_KEPT];
};

/* The words of the arguments that a root can come from. */
struct root_values {
    uintptr_t words[ROOT_WORDS_MAX];
};

/* Reads those of each of the twin's roots. `arguments` has a pointer to each parameter. */
void checked_launch_read(const struct twin *twin, void *const *arguments, struct root_values *values);

/* Writes the bounds of each root, as objects_bounds gives them, and returns the launch's `guesses`. Never call it under
 * the lock. */
uint64_t checked_launch_bounds(const struct root_values *values, size_t count, const struct gpu *gpu,
                               const struct moment *captured, struct bounds *bounds);

/* Whether these bounds can have been one choice of several. */
bool checked_launch_guessed(const struct checked_launch *launch, struct bounds bounds);

/* Points `pointers` at each argument, in either of the driver's two forms. False if that cannot be done. */
bool checked_launch_arguments(const struct twin *twin, void *const *arguments, void *const *extra, void **pointers);

void checked_launch_keep_arguments(struct checked_launch *launch, void *const *pointers);

#define UNUSUAL_ARGUMENTS "it has too many arguments, or they were passed in a way that cudacheck cannot extend"
