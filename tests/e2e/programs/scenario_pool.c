/* The pool of pool.h: one segment, from which each piece takes the first room that fits. */
#include <cudacheck.h>
#include <stdlib.h>
#include <string.h>

#include "pool.h"

enum { UNIT = 512, UNITS = 8192 };

static char *segment;
static size_t lengths[UNITS]; /* in units, of the piece that starts there */
static long pieces, bytes, peak_bytes, ever_pieces, ever_bytes;

static char *take(size_t size) {
    size_t units = (size + UNIT - 1) / UNIT;
    size_t start = 0;
    if (!segment) cudaMalloc((void **)&segment, (size_t)UNIT * UNITS);
    for (size_t at = 0; at < start + units; at++) {
        if (lengths[at]) at = (start = at + lengths[at]) - 1;
    }
    lengths[start] = units;
    pieces++;
    ever_pieces++;
    bytes += (long)units * UNIT;
    ever_bytes += (long)units * UNIT;
    if (bytes > peak_bytes) peak_bytes = bytes;
    return segment + start * UNIT;
}

/* As in a real pool, it calls another library, so its callers keep to the calling convention. */
static long give_back(const char *piece) {
    fflush(stdout);
    long size = (long)lengths[(piece - segment) / UNIT] * UNIT;
    lengths[(piece - segment) / UNIT] = 0;
    pieces--;
    bytes -= size;
    return size;
}

#ifdef AS_PYTORCH
#define NATIVE "_ZN3c104cuda20CUDACachingAllocator6Native"

enum { WORDS_EACH = 12, ALLOCATED_BYTES = 4 * WORDS_EACH, STATS_WORDS = 9 * WORDS_EACH };

struct stats {
    long words[STATS_WORDS];
};

void report(void *start, long change, size_t allocated, size_t reserved,
            short device) __asm__("_ZN3c1027reportMemoryUsageToProfilerEPvlmmNS_6DeviceE");
static char *allocate(void *self, size_t size,
                      void *stream) __asm__(NATIVE "22DeviceCachingAllocator6mallocEmP11CUstream_st");
static struct stats get_stats(void *self, int device) __asm__(NATIVE "22NativeCachingAllocator14getDeviceStatsEa");
static void reset_peak(void *self, int device) __asm__(NATIVE "22NativeCachingAllocator14resetPeakStatsEa");

static char *allocate(void *self, size_t size, void *stream) {
    long before = bytes;
    char *piece = take(size);
    report(piece, bytes - before, bytes, 0, 1);
    return piece;
}

static struct stats get_stats(void *self, int device) {
    struct stats result;
    for (size_t i = 0; i < STATS_WORDS; i += WORDS_EACH) {
        const long counts[WORDS_EACH] = {pieces, pieces, ever_pieces, ever_pieces - pieces};
        const long sizes[WORDS_EACH] = {bytes, peak_bytes, ever_bytes, ever_bytes - bytes};
        memcpy(&result.words[i], i < ALLOCATED_BYTES ? counts : sizes, sizeof sizes);
    }
    return result;
}

static void reset_peak(void *self, int device) {
    fflush(stdout);
    peak_bytes = bytes;
}

char *pool_get(size_t size, void *stream) { return allocate(NULL, size, stream); }

void pool_put(char *piece) {
    long size = give_back(piece);
    report(piece, -size, bytes, 0, 1);
}

void pool_usage(long *current, long *peak) {
    struct stats stats = get_stats(NULL, 0);
    *current = stats.words[ALLOCATED_BYTES];
    *peak = stats.words[ALLOCATED_BYTES + 1];
    reset_peak(NULL, 0);
}
#else
void pool_usage(long *current, long *peak) {
    *current = bytes;
    *peak = peak_bytes;
}
#endif

#ifdef AS_XLA
#define BFC "_ZN3tsl12BFCAllocator"

static char *allocate(void *self, size_t alignment, size_t size,
                      void *attributes) __asm__(BFC "11AllocateRawEmmRKNS_20AllocationAttributesE");
static void deallocate(void *self, char *piece) __asm__(BFC "13DeallocateRawEPv");

static char *allocate(void *self, size_t alignment, size_t size, void *attributes) { return take(size); }

static void deallocate(void *self, char *piece) { give_back(piece); }

char *pool_get(size_t size, void *stream) { return allocate(NULL, UNIT, size, NULL); }

void pool_put(char *piece) { deallocate(NULL, piece); }
#elif !defined(AS_PYTORCH)
static size_t zone(void) { return given("NO_ZONES") ? 0 : cudacheck_pool_zone(); }

char *pool_get(size_t size, void *stream) {
    char *piece = take(size + 2 * zone()) + zone();
    cudacheck_pool_allocated(piece, size, zone(), zone() ? zone() + -size % UNIT : 0, stream);
    return piece;
}

void pool_put(char *piece) {
    cudacheck_pool_freed(piece);
    give_back(piece - zone());
}
#endif
