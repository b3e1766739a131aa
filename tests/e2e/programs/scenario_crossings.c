/* Correct programs whose pieces are written by another stream, another process or a device, while our kernels are held
 * up in the pieces' own stream. Each prints how many of the bytes that were written have been lost. */
#include <cudacheck.h>
#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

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

static int clear_through_table(const uint64_t *words) {
    write_unseen(*(char **)DRIVER(fake_byte_at)(words[0]));
    return 0;
}

/* The kernel is not given the piece, but a table that holds its address. */
static void store_through(char *table, char *piece, void *stream) {
    static const struct fake_kernel kernel = {"through_table", .parameter_sizes = {8}, .code = clear_through_table};
    *(char **)DRIVER(fake_byte_at)((uintptr_t)table) = piece;
    cudaLaunchKernel(&kernel, (struct dim3){1, 1, 1}, (struct dim3){1, 1, 1}, (void *[]){&table}, 0, stream);
}

static char *new_table(void) {
    char *table = new_block(sizeof(char *));
    cudaMemset(table, 0, sizeof(char *));
    cudaDeviceSynchronize();
    return table;
}

static void store_in_a_graph(char *piece, void *stream) {
    void *graph;
    void *executable;
    DRIVER(cuStreamBeginCapture_v2)(stream, 2);
    STORE(piece, 0, SIZE, stream);
    DRIVER(cuStreamEndCapture)(stream, &graph);
    DRIVER(cuGraphInstantiateWithFlags)(&executable, graph, 0);
    DRIVER(cuGraphLaunch)(executable, stream);
}

static void wait_for(void *waiting, void *awaited) {
    void *event = new_event();
    DRIVER(cuEventRecord)(event, awaited);
    DRIVER(cuStreamWaitEvent)(waiting, event, 0);
}

SCENARIO(crosses_indirectly_over_an_unused_piece) {
    struct ipc_handle handle;
    char *table = new_table();
    start();
    for (int round = 0; round < 2; round++) {
        hold(own);
        char *unused = pool_get(100, own);
        LAUNCH(harmless, own);
        pool_put(unused);
        char *piece = pool_get(SIZE, own);
        if (given("WAY") == 0) store_through(table, piece, side);
        if (given("WAY") == 1) store_in_a_graph(piece, side);
        if (given("WAY") == 2 && round == 0) DRIVER(cuIpcGetMemHandle)(&handle, piece);
        if (given("WAY") == 2) write_unseen(piece);
        see_lost(piece);
        pool_put(piece);
    }
}

/* The zones of a piece that names no stream are filled on the one that launches next. */
SCENARIO(crosses_over_a_piece_that_another_stream_adopted) {
    start();
    hold(side);
    char *old = pool_get(100, own);
    LAUNCH(harmless, side);
    pool_put(old);
    char *piece = pool_get(SIZE, own);
    STORE(piece, 0, SIZE, own);
    see_lost(piece);
}

SCENARIO(crosses_over_a_piece_that_was_never_freed) {
    start();
    char *piece = (char *)new_block(1 << 16) + 512;
    hold(own);
    cudacheck_pool_allocated(piece, 100, 512, 512, own);
    LAUNCH(harmless, own);
    cudacheck_pool_allocated(piece, SIZE, 512, 512, side);
    STORE(piece, 0, SIZE, side);
    see_lost(piece);
}

/* The old piece's scan on the other stream comes after its own has reused the memory. */
SCENARIO(crosses_back_through_a_table) {
    char *table = new_table();
    start();
    char *old = pool_get(100, own);
    STORE(old, 0, 100, own);
    wait_for(side, own);
    STORE(old, 0, 100, side);
    cudaDeviceSynchronize();
    hold(side);
    pool_put(old);
    char *piece = pool_get(SIZE, own);
    store_through(table, piece, own);
    see_lost(piece);
}

SCENARIO(crosses_from_another_process_into_old_zones) {
    struct ipc_handle handle;
    start();
    char *old = pool_get(100, own);
    DRIVER(cuIpcGetMemHandle)(&handle, old);
    STORE(old, 0, 100, own);
    DRIVER(cuStreamSynchronize)(own);
    LAUNCH(harmless, side);
    pool_put(old);
    char *piece = pool_get(SIZE, own);
    write_unseen(piece);
    see_lost(piece);
}

static _Atomic int is_blocked;

static void *launch_and_block(void *stream) {
    static const struct fake_kernel blocked = {.symbol = "blocked", .blocks_its_launch = &is_blocked};
    LAUNCH(blocked, stream);
    return NULL;
}

SCENARIO(passes_a_launch_that_blocks) {
    pthread_t thread;
    start();
    char *old = pool_get(100, own);
    STORE(old, 0, 100, own);
    pthread_create(&thread, NULL, launch_and_block, own);
    while (!is_blocked) usleep(1000);
    pool_put(old);
    char *piece = pool_get(SIZE, own);
    STORE(piece, 0, SIZE, own);
    is_blocked = 0;
    pthread_join(thread, NULL);
    see_lost(piece);
}

SCENARIO(waits_before_a_segment_is_used) {
    own = new_non_blocking_stream();
    char *piece = pool_get(SIZE, own);
    DRIVER(cuStreamSynchronize)(own);
    STORE(piece, 0, SIZE, own);
    see_lost(piece);
}

SCENARIO(crosses_again_and_again) {
    start();
    if (given("IS_BUSY")) hold(own);
    for (int i = 0; i < 30; i++) {
        LAUNCH(harmless, own);
        char *piece = pool_get(100, own);
        LAUNCH(harmless, own);
        STORE(piece, 0, 100, side);
    }
    flag = 1;
    SEE(cudaDeviceSynchronize());
}

/* Once the streams have crossed, the other one's work leaves alone the scans of pieces that were used. */
SCENARIO(overruns_beside_another_stream) {
    start();
    for (int round = 0; round < 2; round++) {
        hold(own);
        char *piece = pool_get(1000, own);
        STORE(piece, 0, 1000 + round * given("EXCESS"), own);  // here: overruns_beside_another_stream
        pool_put(piece);
        LAUNCH(harmless, side);
        flag = 1;
        cudaDeviceSynchronize();
    }
}

SCENARIO(crosses_from_a_running_kernel) {
    start();
    if (given("ON_NEW_STREAM")) own = new_non_blocking_stream();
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
    start();
    char *piece = pool_get(1000, own);
    char *next = pool_get(1000, own);
    wait_for(side, own);
    hold(side);
    STORE(piece, 0, given("LAST") + 1, side);  // here: overruns_on_a_stream_that_waits
    cudacheck_pool_freed(piece);
    STORE(next, 0, 1000, own);
    flag = 1;
    cudaDeviceSynchronize();
}
