/* The constants of CUDA's functions for core dumps. */
#pragma once

/* CUcoredumpSettings. The file is a string, the flags are an int, and each of the others is a bool. */
enum dump_attribute {
    DUMP_IS_ON = 1,
    DUMP_ABORTS = 2,
    DUMP_IS_LIGHT = 3,
    DUMP_TAKES_REQUESTS = 4,
    DUMP_PATH = 5,
    DUMP_GENERATION = 7,
    DUMP_ATTRIBUTES,
};

enum { DUMP_PATH_BYTES = 1024, GENERATION_SKIPS_ABORT = 16, CONTEXT_DUMPS = 0x20 };
