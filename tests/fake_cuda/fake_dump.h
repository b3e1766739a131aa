/* Builds small GPU core dumps. It shares nothing with the reader. They all hold this code:
 *
 *   _Z8innocentv   a kernel                     line 40
 *   (the kernel)   AT_KERNEL                    line 10
 *                  AT_INLINED   fetch           line 5, inlined at line 20
 *                  AT_TOOLKIT   atomicAdd       in a header, inlined into fetch
 *                  AT_CALL      a call of...    line 21
 *   _Z6helperPf    AT_HELPER    for any kernel  line 30 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "api/cuda_abi.h"

#define KERNEL_START 0x7f0000001000
#define AT_KERNEL (KERNEL_START + 0x40)
#define AT_INLINED (KERNEL_START + 0x110)
#define AT_TOOLKIT (KERNEL_START + 0x200)
#define AT_CALL (KERNEL_START + 0x3f0)
#define AT_HELPER (KERNEL_START + 0x1020)

enum { FAKE_TRAP = -1, FAKE_MISALIGNED = 6, FAKE_ASSERT = 12, FAKE_ILLEGAL_ADDRESS = 14 };

struct fake_fault {
    const char *kernel;
    int64_t exception;
    uint64_t address;
    bool has_ended; /* its warp is gone, and the innocent kernel has taken the place */

    struct launch_shape shape;
    uint32_t block[3], thread[3], lane;
    char arguments[256];

    const char *folder, *file; /* without a file there is no line table */
    uint64_t file_size;
    int dwarf_version;     /* 0 is 2 */
    size_t empty_sections; /* as a busy GPU has many */
};

struct fake_file {
    char *bytes; /* from malloc */
    size_t size;
};

struct fake_file fake_dump(const struct fake_fault *fault);
