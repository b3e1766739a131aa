/* From an exception's address to the user's line. */
#pragma once

#include "coredump/code.h"
#include "coredump/exception.h"

/* `function` holds the exception's address. The result is in scratch memory. */
struct kernel_location location_of(const struct elf_file *dump, const struct exception *exception,
                                   const struct function *function);

enum { TRAIL_MAX = 64 };

/* Frames inside a kernel, innermost first. */
struct trail {
    struct frame *frames;
    uint64_t file_sizes[TRAIL_MAX]; /* when they were compiled, or 0 */
    size_t count;
};

/* Cuts the trail down to the user's line, and quotes that. */
struct kernel_location location_on(const struct trail *trail, struct kernel_threads threads);

const char *location_function_named(const char *symbol);

/* Whether a source file is a header of CUDA's. This one needs no lock. */
bool location_is_in_toolkit(const char *path);
