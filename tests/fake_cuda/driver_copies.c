/* The fake driver: copies and sets. */
#include <stdlib.h>
#include <string.h>

#include "api/copy_abi.h"
#include "fake_gpu.h"

static int copy(void *to, const void *from, size_t size) {
    int code = cuCtxSynchronize();
    if (code || !to || !from) return code ?: fake_refuse(1, "the fake driver has no such allocation");
    memcpy(to, from, size);
    return 0;
}

int cuMemcpyHtoD_v2(void *to, const void *from, size_t size) {
    return copy(bytes_of(to, size, true), bytes_of(from, size, false), size);
}

/* Given device memory in place of the host's, it does not wait. */
int cuMemcpyDtoH_v2(void *to, const void *from, size_t size) {
    if (memory_is_on_gpu(to) && bytes_of(to, size, true) && bytes_of(from, size, true)) return fake_state();
    return copy(bytes_of(to, size, false), bytes_of(from, size, true), size);
}

static int move(const uint64_t *words) {
    memcpy((void *)words[0], (const void *)words[1], words[2]);
    return 0;
}

/* It waits, unless the host memory is pinned. */
int cuMemcpyDtoHAsync_v2(void *to, const void *from, size_t size, void *stream) {
    const char *source = bytes_of(from, size, true);
    if (fake_state() || !source) return fake_state() ?: 1;
    struct place place = gpu_queue(
        stream_of(stream),
        (struct operation){.code = move, .words = {(uintptr_t)bytes_of(to, size, false), (uintptr_t)source, size}});
    return bytes_of(to, size, true) ? 0 : gpu_wait(place, true);
}

static int move_and_free(const uint64_t *words) {
    move(words);
    free((void *)words[1]);
    return 0;
}

/* It takes a copy of the bytes at once. */
int cuMemcpyHtoDAsync_v2(void *to, const void *from, size_t size, void *stream) {
    if (fake_state() || !bytes_of(to, size, true)) return fake_state() ?: 1;
    void *copied = memcpy(malloc(size), from, size);
    gpu_queue(stream_of(stream),
              (struct operation){.code = move_and_free,
                                 .words = {(uintptr_t)bytes_of(to, size, true), (uintptr_t)copied, size}});
    return 0;
}

int cuMemcpyDtoDAsync_v2(void *to, const void *from, size_t size, void *stream) {
    return bytes_of(to, size, true) ? cuMemcpyDtoHAsync_v2(to, from, size, stream) : 1;
}

int cuMemcpyAsync(void *to, const void *from, size_t size, void *stream) {
    return (memory_is_on_gpu(to) && !memory_is_on_gpu(from) ? cuMemcpyHtoDAsync_v2 : cuMemcpyDtoHAsync_v2)(
        to, from, size, stream);
}

int cuMemcpyDtoD_v2(void *to, const void *from, size_t size) {
    return copy(bytes_of(to, size, true), bytes_of(from, size, true), size);
}

/* These check their ranges, and move nothing. */
static bool side_fits(const struct driver_side_2d *side, const struct driver_copy_2d *params) {
    uintptr_t first = (side->type == MEMORY_HOST ? side->host : side->device) + side->y * side->pitch + side->x;
    size_t span = (params->height - 1) * side->pitch + params->width;
    return side->pitch >= params->width && bytes_of((void *)first, span, side->type == MEMORY_DEVICE);
}

int cuMemcpy2D_v2(const struct driver_copy_2d *params) {
    return params && side_fits(&params->dst, params) && side_fits(&params->src, params) ? fake_state() : 1;
}

int cuMemcpy2DAsync_v2(const struct driver_copy_2d *params, void *stream) { return cuMemcpy2D_v2(params); }

int cuMemcpyBatchAsync_v2(void **to, void **from, size_t *sizes, size_t count, void *attributes, size_t *indices,
                          size_t attribute_count, void *stream) {
    for (size_t i = 0; i < count; i++) {
        if (!bytes_of(to[i], sizes[i], false) || !bytes_of(from[i], sizes[i], false)) return 1;
    }
    return attributes ? fake_state() : 1;
}

int cuMemsetD32_v2(void *pointer, unsigned value, size_t count) {
    return fake_state() ?: !bytes_of(pointer, 4 * count, true);
}

int cuMemsetD8_v2(void *pointer, unsigned char value, size_t size) {
    if (fake_state() || !bytes_of(pointer, size, true)) return fake_state() ?: 1;
    memset(bytes_of(pointer, size, true), value, size);
    return 0;
}
