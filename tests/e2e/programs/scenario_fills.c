/* What a program finds in fresh and in freed memory. */
#include <dlfcn.h>
#include <math.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "api/memory_abi.h"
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

/* A wait for one of our kernels shows as a query. */
SCENARIO(allocates_and_frees_without_work) {
    char *last = NULL;
    cudaFree(new_block(8));
    int before = DRIVER(fake_queries)();
    for (int i = 0; i < 2500; i++) cudaFree(last = new_block(4096));
    SEE(DRIVER(fake_queries)() - before);
    STORE(last, 0, 4, NULL);  // here: allocates_and_frees_without_work
}

/* As a network card would, it writes with no call of CUDA's. */
SCENARIO(is_written_behind_the_drivers_back) {
    if (getenv("WRITER")) dlopen(getenv("WRITER"), RTLD_NOW);
    if (given("RUNS")) LAUNCH(polls_flag, new_non_blocking_stream());
    char *block = new_block(4000);
    int type;
    if (given("ASKS")) DRIVER(cuPointerGetAttributes)(1, (int[]){POINTER_MEMORY_TYPE}, (void *[]){&type}, block);
    memset(DRIVER(fake_byte_at)((uintptr_t)block), 0, 4000);
    flag = 1;
    SEE(holds_nan(block));
}
