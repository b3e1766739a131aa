/* What the processes of a job checked inside their kernels. Zeroed, it is empty. */
#pragma once

#include <jansson.h>

#include "process/kernel_coverage.h"

enum { UNCHECKED_KERNELS_KEPT = 256 };

struct kernel_tally {
    bool is_asked_for;
    bool has_other_checks; /* were asked for, which do not need the kernels' PTX */
    uint64_t checked, unchecked;
    struct unchecked_kernel kernels[UNCHECKED_KERNELS_KEPT];
    size_t kernel_count;
};

/* These take a value of a start record's CHECKS, and the `kernels` of a record's `coverage`, which can be null. */
void kernel_tally_add_check(struct kernel_tally *tally, const char *check);
void kernel_tally_add(struct kernel_tally *tally, const json_t *kernels);

struct kernel_coverage kernel_tally_coverage(const struct kernel_tally *tally);

static inline bool kernel_tally_checked_nothing(const struct kernel_tally *tally) {
    return tally->is_asked_for && !tally->has_other_checks && !tally->checked;
}
