/* A kernel's arguments as values. The driver gives their sizes; their types come from the signature, if it has any.
 * Call it inside lock_run. */
#pragma once

#include "process/args.h"
#include "state/kernels.h"

/* One for each of the kernel's parameters, without names. Bytes whose type is not known are given as a pointer is, in
 * hex, and more than 8 of them are opaque. */
const struct arg *kernel_arguments_decode(const struct kernel *kernel, const char *bytes, size_t *count);
