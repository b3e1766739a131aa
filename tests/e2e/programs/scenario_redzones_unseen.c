/* Programs that must not notice their red zones. */
#include <stdlib.h>

#include "api/copy_abi.h"
#include "api/memory_abi.h"
#include "stores.h"

static void see_bounds(char *block, long offset) {
    void *start = NULL;
    size_t size = 0;
    size_t attribute = 0;
    SEE(DRIVER(cuMemGetAddressRange_v2)(&start, &size, block + offset));
    DRIVER(cuPointerGetAttributes)(1, &(int){POINTER_RANGE_SIZE}, &(void *){&attribute}, block + offset);
    printf("%d %zu %zu\n", start == block, size, attribute);
}

SCENARIO(probes_its_bounds) {
    static char host[2048];
    char *block = new_block(1000);
    struct driver_copy_2d rows = {.src = {.type = MEMORY_HOST, .host = (uintptr_t)host, .pitch = 100},
                                  .dst = {.type = MEMORY_DEVICE, .device = (uintptr_t)block, .pitch = 100},
                                  .width = 100};
    for (size_t more = 0; more < 2; more++) {
        see_bounds(block, 999 + (long)more);
        SEE(cudaMemset(block, 0, 1000 + more));
        SEE(DRIVER(cuMemsetD32_v2)(block, 0, 250 + more));
        SEE(cudaMemcpy(block + more, host, 1000, HOST_TO_DEVICE));
        SEE(cudaMemcpy(host, block - more, 1000, DEVICE_TO_HOST));
        rows.height = 10 + more;
        SEE(DRIVER(cuMemcpy2D_v2)(&rows));
    }
    SEE(cudaFree(block + 32));
    SEE(cudaFree(block - 512));
    SEE(cudaFree(block));
    see_bounds(block, 0);
    SEE(cudaMemset(block, 0, 1));
    SEE(cudaFree(block));
    size_t pitch;
    SEE(DRIVER(cuMemAllocPitch_v2)((void **)&block, &pitch, 600, 3, 4));
    SEE(pitch + (uintptr_t)block % 256);
    see_bounds(block, 0);
}

SCENARIO(uses_all_memory) {
    size_t before;
    size_t after;
    size_t total;
    DRIVER(cuMemGetInfo_v2)(&before, &total);
    for (int i = 0; i < 4; i++) SEE(cudaFree(new_block(total / 3 * 2)));
    DRIVER(cuMemGetInfo_v2)(&after, &total);
    SEE(after == before);
    SEE(new_block(total) != NULL);
}

SCENARIO(waits_beside_a_stuck_kernel) {
    void *stream = new_non_blocking_stream();
    char *block = new_pool_block(100, stream);
    LAUNCH(polls_flag, stream);
    DRIVER(cuMemFreeAsync)(block, stream);
    STORE(new_block(100), 0, 100 + given("MORE"), NULL);
    SEE(cudaStreamSynchronize(NULL));
    flag = 1;
}

SCENARIO(allocates_on_the_legacy_stream) {
    void *second = new_stream();
    LAUNCH(polls_flag, new_stream());
    new_pool_block(100, NULL);
    LAUNCH(harmless, second);
    SEE(cudaStreamQuery(second));
    flag = 1;
}

enum { STREAMS = 3, SLOTS = 8, STEPS = 1500 };

struct slot {
    char *block;
    long size;
    void *stream;
};

static void free_somehow(struct slot *slot, void *another) {
    if (random() % 3 == 0) {
        cudaStreamSynchronize(slot->stream);
        cudaFree(slot->block);
    } else {
        void *event = new_event();
        DRIVER(cuEventRecord)(event, slot->stream);
        DRIVER(cuStreamWaitEvent)(another, event, 0);
        DRIVER(cuMemFreeAsync)(slot->block, another);
    }
    slot->block = NULL;
}

/* A random program, on a GPU that runs its work in a random order. It is healthy unless it writes MORE bytes. */
SCENARIO(churns) {
    void *streams[STREAMS] = {NULL, new_stream(), new_non_blocking_stream()};
    struct slot slots[SLOTS] = {0};
    srandom(given("SEED"));
    for (int step = 0; step < STEPS; step++) {
        struct slot *slot = &slots[random() % SLOTS];
        void *stream = streams[random() % STREAMS];
        DRIVER(fake_gpu_step)((int)(random() % 4));
        if (!slot->block) {
            *slot = (struct slot){NULL, 1 + random() % 600, stream};
            slot->block = random() % 4 ? new_pool_block(slot->size, stream) : new_block(slot->size);
        } else if (random() % 2) {
            STORE(slot->block, 0, slot->size + given("MORE"), slot->stream);
        } else {
            free_somehow(slot, stream);
        }
        if (random() % 16 == 0) DRIVER(cuMemGetInfo_v2)(&(size_t){0}, &(size_t){0});
        if (random() % 16 == 0) cudaStreamQuery(stream);
    }
    SEE(cudaDeviceSynchronize());
}

/* It prints how far each block lies from a multiple of ALIGNMENT, and whether it is fit for RDMA. */
SCENARIO(counts_on_alignment) {
    for (int i = 0; i < 3; i++) {
        char *block = new_block(given("SIZE"));
        unsigned is_fit = 0;
        DRIVER(cuPointerGetAttributes)(1, &(int){POINTER_IS_FOR_RDMA}, &(void *){&is_fit}, block);
        printf("%ld %u\n", (long)((uintptr_t)block % given("ALIGNMENT")), is_fit);
    }
}

SCENARIO(prepares_for_rdma) {
    unsigned flags;
    SEE(DRIVER(cuPointerSetAttribute)(&(unsigned){1}, POINTER_SYNCS_COPIES, new_block(8192)));
    DRIVER(cuCtxGetFlags)(&flags);
    SEE(flags == CONTEXT_SYNCS_COPIES);
}
