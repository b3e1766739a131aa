/* The driver's variables for GPU core dumps. It reads them when CUDA starts. */
#pragma once

#include <stdlib.h>

#include "util/base.h"

#define DUMP_ON_EXCEPTION "CUDA_ENABLE_COREDUMP_ON_EXCEPTION"
#define DUMP_ON_REQUEST "CUDA_ENABLE_USER_TRIGGERED_COREDUMP"
#define DUMP_CPU_TOO "CUDA_ENABLE_CPU_COREDUMP_ON_EXCEPTION" /* switched off, it stands for DUMP_SKIP_ABORT */
#define DUMP_FILE "CUDA_COREDUMP_FILE"
#define DUMP_FLAGS "CUDA_COREDUMP_GENERATION_FLAGS"

/* For drivers that lack DUMP_FLAGS. Those of CUDA 13 ignore it. */
#define DUMP_LIGHT "CUDA_ENABLE_LIGHTWEIGHT_COREDUMP"

/* What a wrapper sets. Without the last, driver 580 gives up halfway through the dump. Early drivers warn of it. */
#define DUMP_LIGHT_FLAGS \
    "skip_nonrelocated_elf_images,skip_global_memory,skip_shared_memory,skip_local_memory,skip_constbank_memory"

/* With this flag the driver swallows the fault: every call succeeds, and later kernels run. */
#define DUMP_SKIP_ABORT "skip_abort"

/* A wrapper's own DUMP_FILE is its COLLECT_VARIABLE file with these two after it. */
#define DUMP_FOLDER_SUFFIX ".dumps"
#define DUMP_FILE_NAME "/%p.nvcudmp"

static inline bool dump_variable_is_set(const char *name) {
    const char *value = getenv(name);
    return value && *value;
}

static inline bool dump_variable_is_on(const char *name) {
    const char *value = getenv(name);
    return value && strtol(value, NULL, 0) != 0;
}

static inline bool dump_variable_is_off(const char *name) {
    return dump_variable_is_set(name) && !dump_variable_is_on(name);
}

static inline bool dump_file_is_a_wrappers(void) {
    return glob_matches("/*/cudacheck.*/records" DUMP_FOLDER_SUFFIX DUMP_FILE_NAME, getenv(DUMP_FILE));
}

static inline bool dump_flags_are_light(void) { return glob_matches(DUMP_LIGHT_FLAGS, getenv(DUMP_FLAGS)); }
