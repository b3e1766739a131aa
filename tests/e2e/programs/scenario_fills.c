/* What a program finds in fresh and in freed memory. */
#include <math.h>
#include <stdbool.h>
#include <string.h>

#include "stores.h"

static char host[4000];

static bool holds_nan(const char *block) {
    double value;
    LAUNCH(harmless, NULL); /* stands for the kernel that reads it */
    memcpy(&value, DRIVER(fake_byte_at)((uintptr_t)block), sizeof value);
    return isnan(value);
}

SCENARIO(reads_fresh_and_freed_memory) {
    char *block = new_block(4000);
    SEE(holds_nan(block));
    cudaMemset(block, 0, 4000);
    cudaFree(block);
    SEE(holds_nan(block));
}

/* One place copies blocks of which less and less is written, down to LEAST bytes. */
SCENARIO(copies_what_is_filled_less_and_less) {
    for (long written = 4000; written >= given("LEAST"); written -= 1000) {
        char *block = new_block(4000);
        cudaMemset(block, 0xff, written);
        cudaMemcpy(host, block, 4000, DEVICE_TO_HOST);
    }
    SEE(1);
}
