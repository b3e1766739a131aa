/* Mistakes on the pieces of a pool, and what correct programs do with them. */
#include <stdlib.h>
#include <string.h>

#include "pool.h"

static const struct fake_kernel *const frameworks_store =
    &(struct fake_kernel){"_ZN2at6native4fillEPcll", .parameter_sizes = {8, 8, 8}};

static void touch(char *piece, void *stream) {
    cudaLaunchKernel(frameworks_store, (struct dim3){1, 1, 1}, (struct dim3){1, 1, 1},
                     (void *[]){&piece, &(long){0}, &(long){0}}, 0, stream);
}

static char *get_middle(void *stream) {
    return pool_get(given("SIZE") ?: 1000, stream);  // here: get_middle
}

static int count_zeros(const char *piece, size_t size, void *stream) {
    static char host[4096];
    DRIVER(cuStreamSynchronize)(stream);
    cudaMemcpy(host, piece, size, DEVICE_TO_HOST);
    int zeros = 0;
    for (size_t i = 0; i < size; i++) zeros += host[i] == 0;
    return zeros;
}

/* With REUSE, a longer piece takes the memory of the zones before anything waits. */
SCENARIO(stores_in_the_middle_piece) {
    char *before = given("IS_FIRST") ? NULL : pool_get(1024, NULL);
    char *piece = get_middle(NULL);
    char *after = pool_get(1024, NULL);
    if (given("SURVIVES")) touch(piece, NULL), cudaDeviceSynchronize();
    STORE(piece, given("FIRST"), given("LAST") + 1, NULL);  // here: stores_in_the_middle_piece
    for (int i = 0; i < given("OTHERS"); i++) touch(before, NULL), touch(piece, NULL), touch(after, NULL);
    if (given("REUSE")) pool_put(piece), pool_put(after);
    if (given("REUSE") == 1) STORE(pool_get(4000, NULL), 0, 4000, NULL);
    if (!given("NO_WAIT")) SEE(cudaDeviceSynchronize());
}

SCENARIO(churns_pieces) {
    char *live[8] = {0};
    void *stream = given("ON_STREAM") ? new_stream() : NULL;
    srandom(1);
    for (int i = 0; i < 6000; i++) {
        char **slot = &live[random() % 8];
        long size = 1 + random() % 3000;
        if (*slot) pool_put(*slot);
        *slot = pool_get(size, stream);
        if (i != given("BAD_TURN") - 1) STORE(*slot, 0, size, stream);
        if (i == given("BAD_TURN") - 1) STORE(*slot, 0, size + 1, stream);  // here: churns_pieces
        if (given("LAGS") && i > 50) DRIVER(fake_gpu_step)(2);
        if (given("LAGS") && i == 0) pause_gpu();
    }
    SEE(cudaDeviceSynchronize());
}

SCENARIO(reuses_in_the_same_order) {
    long current;
    long peak;
    char *first = pool_get(4096, NULL);
    char *second = pool_get(100, NULL);
    STORE(first, 0, 4096, NULL);
    pool_put(first);
    SEE(pool_get(4096, NULL) == first);
    for (int i = 0; i < 2; i++) {
        if (i == 0) pool_put(second);
        pool_usage(&current, &peak);
        printf("%ld %ld\n", current, peak);
    }
}

SCENARIO(stores_in_a_freed_piece) {
    char *piece = get_middle(NULL);
    cudaMemset(piece, 1, 1000);
    pool_put(piece);                           // here: frees_the_piece
    STORE(piece, 8, given("LAST") + 1, NULL);  // here: stores_in_a_freed_piece
    SEE(cudaDeviceSynchronize());
}

SCENARIO(copies_an_unwritten_piece) {
    char *old = pool_get(1000, NULL);
    STORE(old, 0, 1000, NULL);
    pool_put(old);
    char *piece = get_middle(NULL);
    if (given("WRITES")) STORE(piece, 0, 1000, NULL);
    count_zeros(piece, 1000, NULL);
}

SCENARIO(sets_past_a_piece) {
    pool_get(1024, NULL);
    char *piece = get_middle(NULL);
    char *after = pool_get(1024, NULL);
    touch(after, NULL);
    if (given("FREES")) pool_put(piece);
    SEE(cudaMemset(piece + given("FIRST"), 0, given("COUNT")));  // here: sets_past_a_piece
    touch(after, NULL);
    SEE(cudaDeviceSynchronize());
}

/* The pieces' own stream is held up, with our fills and scans in it, while another writes to the new piece. */
SCENARIO(writes_a_piece_from_another_stream) {
    void *own = new_non_blocking_stream();
    void *side = new_non_blocking_stream();
    char *old = pool_get(100, own);
    STORE(old, 0, 100, own);
    cudaDeviceSynchronize();
    for (int round = 0; round < 2; round++) {
        flag = 0;
        LAUNCH(polls_flag, own);
        pool_put(old);
        char *piece = pool_get(4000, own);
        if (given("FLUSHED")) LAUNCH(harmless, own);
        set_flag_after(50);
        STORE(piece, 0, 4000, side);
        LAUNCH(harmless, own);
        cudaDeviceSynchronize();
        SEE(count_zeros(piece, 4000, side));
        pool_put(piece);
        STORE(old = pool_get(100, own), 0, 100, own);
        cudaDeviceSynchronize();
    }
}

/* The graph's second piece lies over the zones of its first, and a later piece over both. */
SCENARIO(replays_pieces) {
    void *stream = new_non_blocking_stream();
    void *graph;
    void *executable;
    pool_put(pool_get(1, stream));
    DRIVER(cuStreamBeginCapture_v2)(stream, 0);
    char *temporary = get_middle(stream);
    STORE(temporary, 0, given("LAST") + 1, stream);  // here: replays_pieces
    pool_put(temporary);
    char *output = pool_get(3000, stream);
    STORE(output, 0, 3000 + given("EXCESS"), stream);  // here: replays_output
    SEE(DRIVER(cuStreamEndCapture)(stream, &graph));
    DRIVER(cuGraphInstantiateWithFlags)(&executable, graph, 0);
    pool_put(output);
    STORE(pool_get(500, stream), 0, 500, stream);
    cudaDeviceSynchronize();
    for (int i = 0; i < 3; i++) SEE(DRIVER(cuGraphLaunch)(executable, stream) ?: cudaDeviceSynchronize());
}

SCENARIO(faults_on_a_piece) {
    STORE(get_middle(NULL), 1L << 36, (1L << 36) + 1, NULL);
    SEE(cudaDeviceSynchronize());
}

SCENARIO(resets_with_live_pieces) {
    char *piece = get_middle(NULL);
    STORE(piece, 0, 1000, NULL);
    cudaDeviceSynchronize();
    STORE(pool_get(100, NULL), 0, 100, NULL);
    pool_get(100, NULL);
    SEE(cudaDeviceReset());
    pool_put(piece);
    STORE(new_block(8), 0, 8, NULL);
    SEE(cudaDeviceSynchronize());
}

/* Each tensor is an allocation. The graph uses one that is freed during the capture. */
SCENARIO(captures_without_a_pool) {
    void *stream = new_non_blocking_stream();
    void *graph;
    void *executable;
    void *temporary = NULL;
    char *older = new_block(100);
    DRIVER(cuStreamBeginCapture_v2)(stream, 0);
    SEE(cudaMalloc(&temporary, 100));
    STORE(temporary, 0, 100, stream);
    SEE(cudaFree(temporary) | cudaFree(older));
    SEE(DRIVER(cuStreamEndCapture)(stream, &graph));
    DRIVER(cuGraphInstantiateWithFlags)(&executable, graph, 0);
    SEE(DRIVER(cuGraphLaunch)(executable, stream) ?: cudaDeviceSynchronize());
    SEE(cudaMemset(temporary, 0, 100) != 0);
    cudaFree(new_block(1));
    SEE(cudaMemset(older, 0, 100) != 0);
}

SCENARIO(runs_out_beside_a_pool) {
    void *block;
    get_middle(NULL);
    SEE(cudaMalloc(&block, 127 << 20));
}
