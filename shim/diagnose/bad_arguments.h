/* Looks among a faulted launch's arguments for a pointer that the kernel must not follow. Whether it did is not known,
 * so this is never sure. It calls no CUDA function. Call it inside lock_run. */
#pragma once

#include "diagnose/explanation.h"
#include "state/history.h"

struct faulted_launch {
    const struct work *work;
    const char *arguments;
    const struct gpu *gpu; /* or null */
    bool is_guilty;        /* else it is one suspect of several, and only plain evidence counts */
};

static inline uintptr_t faulted_word(const struct faulted_launch *launch, size_t offset) {
    uintptr_t word;
    memcpy(&word, launch->arguments + offset, sizeof word);
    return word;
}

/* False, with nothing said, if there is none. */
bool explain_bad_argument(const struct faulted_launch *launch, struct explanation *explanation);

/* Has the arguments that point into allocations described. */
void explain_kernel_pointers(const struct faulted_launch *launch, struct explanation *explanation);
