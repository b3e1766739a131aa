/* What the scenarios of the memory checks have in common. */
#pragma once

#include "kernels.h"

/* store(char *block, long first, long end) sets the bytes between those two offsets. */
extern const struct fake_kernel store;

#define STORE(block, first, end, stream)                                     \
    cudaLaunchKernel(&store, (struct dim3){1, 1, 1}, (struct dim3){1, 1, 1}, \
                     (void *[]){&(char *){block}, &(long){first}, &(long){end}}, 0, stream)

char *new_block(size_t size);
char *new_pool_block(size_t size, void *stream);
