/* Correct programs whose pieces are written by another stream, another process or a device, while our kernels are held
 * up in the pieces' own stream. Each prints how many of the bytes that were written have been lost. */
#include <cudacheck.h>
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include "api/memory_abi.h"
#include "pool.h"

enum { SIZE = 4000 };

static void *own, *side;

static void start(void) {
    own = new_non_blocking_stream();
    side = new_non_blocking_stream();
    STORE(pool_get(8, own), 0, 8, own);
    cudaDeviceSynchronize();
}

static void hold(void *stream) {
    flag = 0;
    LAUNCH(polls_flag, stream);
}

static void write_unseen(const char *piece) { memset(DRIVER(fake_byte_at)((uintptr_t)piece), 0, SIZE); }

static void see_lost(const char *piece) {
    static char host[SIZE];
    int lost = 0;
    flag = 1;
    LAUNCH(harmless, own);
    cudaDeviceSynchronize();
    cudaMemcpy(host, piece, SIZE, DEVICE_TO_HOST);
    for (int i = 0; i < SIZE; i++) lost += host[i] != 0;
    SEE(lost);
}

SCENARIO(crosses_to_a_new_piece) {
    start();
    hold(own);
    char *piece = pool_get(SIZE, own);
    LAUNCH(harmless, own);
    STORE(piece, 0, SIZE, side);
    see_lost(piece);
}

/* The first round ends the fills of uninit, so that only that of a zone is left to do harm. */
SCENARIO(crosses_over_an_unused_piece) {
    start();
    for (int round = 0; round < 2; round++) {
        hold(own);
        char *unused = pool_get(100, own);
        LAUNCH(harmless, own);
        pool_put(unused);
        char *piece = pool_get(SIZE, given("HANDS_OVER") ? side : own);
        STORE(piece, 0, SIZE, side);
        see_lost(piece);
        pool_put(piece);
    }
}

SCENARIO(crosses_from_a_running_kernel) {
    start();
    hold(side);
    char *piece = pool_get(SIZE, own);
    write_unseen(piece);
    flag = 1;
    DRIVER(cuStreamSynchronize)(side);
    see_lost(piece);
}

SCENARIO(crosses_from_another_process) {
    struct ipc_handle handle;
    start();
    hold(own);
    char *early = pool_get(SIZE, own);
    LAUNCH(harmless, own);
    DRIVER(cuIpcGetMemHandle)(&handle, early);
    char *late = pool_get(SIZE, own);
    write_unseen(early);
    write_unseen(late);
    see_lost(early);
    see_lost(late);
}

SCENARIO(crosses_from_a_library_that_is_loaded_late) {
    start();
    char *piece = pool_get(SIZE, own);
    char *block = new_block(SIZE);
    dlopen("./libnvoptix.so.1", RTLD_NOW);
    write_unseen(piece);
    write_unseen(block);
    see_lost(piece);
    see_lost(block);
}

SCENARIO(unmaps_behind_a_queued_scan) {
    const size_t size = 2 << 20;
    char *segment;
    uint64_t handle;
    start();
    DRIVER(cuMemAddressReserve)((void **)&segment, size, 0, 0, 0);
    DRIVER(cuMemCreate)(&handle, size, &(struct physical_memory){PHYSICAL_PINNED, .location_type = LOCATION_DEVICE}, 0);
    DRIVER(cuMemMap)(segment, size, 0, handle, 0);
    cudacheck_pool_allocated(segment, 100, 0, 512, own);
    STORE(segment, 0, 100, own);
    DRIVER(cuStreamSynchronize)(own);
    hold(own);
    cudacheck_pool_freed(segment);
    DRIVER(cuEventRecord)(new_event(), own);
    DRIVER(cuMemUnmap)(segment, size);
    flag = 1;
    SEE(cudaDeviceSynchronize());
}

SCENARIO(declares_room_that_is_taken) {
    start();
    char *segment = new_block(1 << 16);
    cudacheck_pool_allocated(segment, SIZE, 0, 0, own);
    STORE(segment, 0, SIZE, own);
    cudacheck_pool_allocated(segment + SIZE, 100, 512, 512, own);
    see_lost(segment);
}

/* As with record_stream, the piece is freed before the other stream has used it. */
SCENARIO(overruns_on_a_stream_that_waits) {
    void *event = new_event();
    start();
    char *piece = pool_get(1000, own);
    char *next = pool_get(1000, own);
    DRIVER(cuEventRecord)(event, own);
    DRIVER(cuStreamWaitEvent)(side, event, 0);
    hold(side);
    STORE(piece, 0, given("LAST") + 1, side);  // here: overruns_on_a_stream_that_waits
    cudacheck_pool_freed(piece);
    STORE(next, 0, 1000, own);
    flag = 1;
    cudaDeviceSynchronize();
}
