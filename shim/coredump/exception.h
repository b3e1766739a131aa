/* Finds the exception in the tables of a dump. */
#pragma once

#include "report/finding.h"
#include "util/elf_file.h"

enum { EXCEPTION_TRAP = -1, RETURNS_MAX = 16 };

struct exception {
    int64_t kind;     /* the driver's number, which can be any of 32 bits, or EXCEPTION_TRAP; 0 if there is none */
    uint64_t address; /* inside the instruction that raised it, or 0 */

    /* The rest is known only if its warp was still there. */
    struct kernel_threads threads;
    uint64_t lane_address;         /* a warp runs on for a while */
    uint64_t returns[RETURNS_MAX]; /* from there, innermost first, up to a 0 */
    uint64_t kernel_address;
    struct launch_shape shape; /* without shared_bytes */
    struct bytes arguments;
};

/* Of several, it gives one of those about which most is known. */
struct exception exception_find(const struct elf_file *dump);

/* The error that CUDA's calls return after it, or 0 if that is not known. */
int exception_code(int64_t kind);

/* "illegal address", in scratch memory. */
const char *exception_name(int64_t kind);
