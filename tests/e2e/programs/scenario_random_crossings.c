/* A random program without races. Its pieces are all of the first stream, and are written on any stream: directly,
 * through a table, or by another process. It prints how many of the bytes that it wrote have been lost. */
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "pool.h"

enum { STREAMS = 3, PIECES = 6, STEPS = 1500, UNIT = 512, UNITS = 256, LARGEST = 3000 };

static void *streams[STREAMS];
static char *first;
static unsigned busy[UNITS]; /* a bit for each stream that is not known to have finished with that part of the pool */

static struct piece {
    char *start;
    long size;
    bool is_written;
} pieces[PIECES];

static char *on_host(const void *address) { return (char *)DRIVER(fake_byte_at)((uintptr_t)address); }

/* Adds these streams to those that are busy with the piece and its zones, and returns them all. */
static unsigned add_busy(const struct piece *piece, unsigned more) {
    unsigned all = 0;
    for (long at = -UNIT; at < piece->size + UNIT; at += UNIT) all |= busy[(piece->start + at - first) / UNIT] |= more;
    return all;
}

static void hand_over(unsigned from, unsigned to) {
    for (int i = 0; i < UNITS; i++) busy[i] = busy[i] & from ? (busy[i] & ~from) | to : busy[i];
}

static int clear_described(const uint64_t *words) {
    const struct piece *piece = (const struct piece *)on_host((const void *)words[0]);
    memset(on_host(piece->start), 0, piece->size);
    return 0;
}

static void write_on(int stream, struct piece *piece, struct piece *entry) {
    static const struct fake_kernel kernel = {"through_table", .parameter_sizes = {8}, .code = clear_described};
    if (add_busy(piece, 0) & ~(1U << stream)) return;
    add_busy(piece, 1U << stream);
    piece->is_written = true;
    if (random() % 2) {
        STORE(piece->start, 0, piece->size, streams[stream]);
        return;
    }
    memcpy(on_host(entry), piece, sizeof *piece);
    cudaLaunchKernel(&kernel, (struct dim3){1, 1, 1}, (struct dim3){1, 1, 1}, (void *[]){&entry}, 0, streams[stream]);
}

static long count_lost(const struct piece *piece) {
    long lost = 0;
    const char *bytes = piece->is_written && !add_busy(piece, 0) ? on_host(piece->start) : NULL;
    for (long i = 0; bytes && i < piece->size; i++) lost += bytes[i] != 0;
    return lost;
}

static void order_streams(int stream) {
    int awaited = (int)(random() % STREAMS);
    void *event = awaited == stream ? NULL : new_event();
    if (event) {
        DRIVER(cuEventRecord)(event, streams[awaited]);
        DRIVER(cuStreamWaitEvent)(streams[stream], event, 0);
    } else {
        DRIVER(cuStreamSynchronize)(streams[stream]);
    }
    hand_over(1U << awaited, event ? 1U << stream : 0);
}

SCENARIO(crosses_at_random) {
    long lost = 0;
    struct ipc_handle handle;
    struct piece *table = (struct piece *)new_block(STEPS * sizeof *table);
    srandom(given("SEED"));
    for (int i = 0; i < STREAMS; i++) streams[i] = new_non_blocking_stream();
    cudaMemset(table, 0, STEPS * sizeof *table);
    first = pool_get(1, streams[0]);
    if (given("IS_SHARED")) DRIVER(cuIpcGetMemHandle)(&handle, first);
    cudaDeviceSynchronize();
    pause_gpu();
    for (int step = 0; step < STEPS; step++) {
        struct piece *piece = &pieces[random() % PIECES];
        int stream = (int)(random() % STREAMS);
        long choice = random() % 10;
        DRIVER(fake_gpu_step)(random() % 3 == 0);
        lost += count_lost(piece);
        if (!piece->start) {
            long size = 1 + random() % LARGEST;
            *piece = (struct piece){pool_get(size, streams[0]), size, false};
        } else if (choice < 3 && add_busy(piece, 0) <= 1) {
            pool_put(piece->start);
            *piece = (struct piece){0};
        } else if (choice < 6) {
            write_on(stream, piece, &table[step]);
        } else if (choice == 6 && given("IS_SHARED") && !add_busy(piece, 0)) {
            memset(on_host(piece->start), 0, piece->size);
            piece->is_written = true;
        } else if (choice < 9) {
            LAUNCH(harmless, streams[choice % 2 ? 0 : stream]);
        } else {
            order_streams(stream);
        }
    }
    SEE(cudaDeviceSynchronize());
    hand_over(~0U, 0);
    for (int i = 0; i < PIECES; i++) lost += count_lost(&pieces[i]);
    SEE(lost);
}
