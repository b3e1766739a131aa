#include "state/footprint.h"

#include <stdlib.h>

#include "process/driver.h"
#include "state/extensions.h"
#include "state/own_calls.h"
#include "state/poll.h"
#include "state/submit.h"

enum {
    SLAB_MIN = 4 << 10,
    SLAB_USUAL = 1 << 20,
    LARGE_LAVISH_BYTES_MAX = 96 << 20,
    LAVISH_BYTES_MAX = 128 << 20,
    DEVICE_BYTES_MAX = 160 << 20,
    STAGING_BYTES = 1 << 20,
    SPARES_TRIED = 64
};

/* Memory on the GPU that one memset has cleared for the next launches of one stream. */
struct slab {
    struct slab *next, *older; /* among the spare ones, and among all of its store */
    struct store *store;
    uint64_t generation, address;
    size_t capacity, cleared, used;
    size_t holders; /* its footprints, and its stream while it has room */
    struct point last_use;
};

/* Of a context. Freeing would wait for all work, so memory goes back to the driver only when the program needs it. */
struct store {
    struct context *context;
    _Atomic uint64_t generation;
    void *stream, *staging;
    atomic_bool is_pinned;
    _Atomic size_t bytes;
    struct slab *spare, *last_spare, *newest;
};

struct supply {
    struct slab *slab;
    atomic_bool is_for_another_stream;
};

STATIC_MUTEX(mutex, RANK_CHECK_WORK);
static struct extension stores = {.of = RECORD_CONTEXT, .size = sizeof(struct store)};
static struct extension supplies = {.of = RECORD_STREAM, .size = sizeof(struct supply)};
static _Atomic size_t footprint_count;
static uint32_t salt;
static atomic_bool is_short;

void footprint_start(void) {
    extension_reserve(&stores);
    extension_reserve(&supplies);
}

int footprint_set_up(struct context *context) {
    struct store *store = extension_of(context, &stores);
    if (store->is_pinned) return CODE_SUCCESS;
    store->context = context;
    int code =
        store->stream ? CODE_SUCCESS : DRIVER(cuStreamCreateWithPriority, &store->stream, STREAM_NON_BLOCKING, 0);
    if (!code) code = own_calls_pin(&store->staging, STAGING_BYTES, &(uint64_t){0});
    store->is_pinned = !code;
    return code;
}

struct footprint *footprint_new(size_t reach_count) {
    struct footprint *footprint = calloc(1, sizeof *footprint + reach_count * sizeof *footprint->reaches);
    if (!footprint) return NULL;
    mutex_lock(&mutex);
    if (footprint_count++ == 0) salt += 0x6a09e667;
    footprint->salt = salt;
    mutex_unlock(&mutex);
    return footprint;
}

static bool is_stale(const struct slab *slab) { return slab->generation != slab->store->generation; }

static void release(struct slab *slab) {
    if (!slab || --slab->holders) return;
    if (is_stale(slab)) return free(slab);
    struct store *store = slab->store;
    slab->next = NULL;
    *(store->spare ? &store->last_spare->next : &store->spare) = slab;
    store->last_spare = slab;
}

static bool is_idle(const struct slab *slab) {
    if (!point_has_finished(slab->last_use)) history_read_progress(slab->last_use.history);
    return point_has_finished(slab->last_use);
}

static struct slab *take_spare(struct store *store, size_t size, size_t most, size_t tries) {
    for (struct slab *slab = store->spare, *previous = NULL; slab && tries--; previous = slab, slab = slab->next) {
        if (slab->capacity < size || slab->capacity > most || !is_idle(slab)) continue;
        *(previous ? &previous->next : &store->spare) = slab->next;
        if (store->last_spare == slab) store->last_spare = previous;
        return slab;
    }
    return NULL;
}

static struct slab *allocate(struct store *store, size_t size) {
    struct slab *slab = malloc(sizeof *slab);
    if (!slab) return NULL;
    *slab = (struct slab){.store = store, .generation = store->generation, .capacity = size};
    struct own_calls calls;
    bool is_allocated = own_calls_enter(&calls, store->context) && !DRIVER(cuMemAlloc_v2, &slab->address, size);
    own_calls_leave(&calls);
    if (!is_allocated) {
        free(slab);
        return NULL;
    }
    store->bytes += size;
    slab->older = store->newest;
    return store->newest = slab;
}

static void end_supply(struct supply *supply) {
    release(supply->slab);
    supply->slab = NULL;
}

static struct slab *take(struct store *store, size_t size, bool is_lavish) {
    size_t most = !is_lavish ? DEVICE_BYTES_MAX : size > SLAB_USUAL ? LARGE_LAVISH_BYTES_MAX : LAVISH_BYTES_MAX;
    struct slab *slab = take_spare(store, size, size, SPARES_TRIED);
    if (!slab && store->bytes + size <= most) slab = allocate(store, size);
    if (!slab && !is_lavish) {
        FOR_EACH_STREAM(stream) end_supply(extension_of(stream, &supplies));
    }
    if (!slab) slab = take_spare(store, size, SIZE_MAX, is_lavish ? SPARES_TRIED : SIZE_MAX);
    if (!is_lavish && store->bytes + size > most && (!slab || !store->spare)) is_short = true;
    return slab;
}

size_t footprint_take_excess(void) { return is_short && atomic_exchange(&is_short, false) ? footprint_count / 4 : 0; }

static struct slab *new_slab(struct store *store, struct stream *stream, size_t size, bool is_lavish) {
    struct slab *slab = take(store, size, is_lavish);
    if (!slab) return NULL;
    submit_begin_rival(stream);
    int code = DRIVER(cuMemsetD8Async, slab->address, 0, size, stream->handle);
    submit_end_rival(stream);
    slab->cleared = size;
    slab->used = 0;
    slab->holders = 1;
    if (code) release(slab);
    return code ? NULL : slab;
}

/* A stream's slabs grow, so that a busy one has few memsets and an idle one holds little. */
bool footprint_reserve(struct footprint *footprint, struct stream *stream, uint32_t capacity, bool is_lavish) {
    const struct context *context = contexts_owner(stream->context);
    if (!context) return false;
    struct store *store = extension_of(context, &stores);
    struct supply *supply = extension_of(stream, &supplies);
    size_t size = capacity * sizeof(struct cell);
    mutex_lock(&mutex);
    if (atomic_exchange(&supply->is_for_another_stream, false) || (supply->slab && is_stale(supply->slab)))
        end_supply(supply);
    struct slab *slab = supply->slab;
    if (!slab || slab->used + size > slab->cleared) {
        size_t usual = slab ? min_u64(4 * slab->cleared, SLAB_USUAL) : SLAB_MIN;
        slab = store->is_pinned ? new_slab(store, stream, max_u64(size, usual), is_lavish) : NULL;
        if (slab) end_supply(supply);
        if (slab) supply->slab = slab;
    }
    if (slab) {
        footprint->slab = slab;
        footprint->table = slab->address + slab->used;
        footprint->capacity = capacity;
        slab->used += size;
        slab->holders++;
        if (slab->used > SLAB_USUAL) end_supply(supply);
    }
    mutex_unlock(&mutex);
    return slab;
}

/* The program's work can hold our stream up for good, by blocking a queue of the hardware that they share. */
static bool await(const struct store *store, double seconds) {
    for (double start = seconds_now(), now = start;; now = seconds_now()) {
        int code = DRIVER(cuStreamQuery, store->stream);
        if (code != CODE_NOT_READY || now - start >= seconds) return code == CODE_SUCCESS;
        poll_pause(start, now);
    }
}

static bool keep_used(struct footprint *footprint, const struct cell *cells, size_t count) {
    size_t used = 0;
    for (size_t i = 0; i < count; i++) used += cells[i].bytes != 0;
    struct cell *kept = realloc(footprint->cells, (footprint->cell_count + used + 1) * sizeof *kept);
    if (!kept) return false;
    footprint->cells = kept;
    for (size_t i = 0; i < count; i++) {
        if (cells[i].bytes) kept[footprint->cell_count++] = cells[i];
    }
    return true;
}

static bool read_table(struct footprint *footprint, const struct store *store, double seconds) {
    const struct cell *staged = store->staging;
    size_t size = footprint->capacity * sizeof *staged;
    footprint->cell_count = 0;
    if (!await(store, 0)) return false;
    for (size_t at = 0; at < size; at += STAGING_BYTES) {
        size_t part = min_u64(size - at, STAGING_BYTES);
        if (DRIVER(cuMemcpyDtoHAsync_v2, store->staging, footprint->table + at, part, store->stream) ||
            !await(store, seconds) || !keep_used(footprint, staged, part / sizeof *staged))
            return false;
        if (at == 0) footprint->has_gaps = staged->key;
    }
    return true;
}

static int by_line(const void *a, const void *b) {
    return (cell_line(a) > cell_line(b)) - (cell_line(a) < cell_line(b));
}

bool footprint_fetch(struct footprint *footprint, double seconds) {
    if (footprint->is_fetched || !footprint->slab) return footprint->is_fetched;
    mutex_lock(&mutex);
    const struct store *store = footprint->slab->store;
    if (!is_stale(footprint->slab)) {
        struct own_calls calls;
        footprint->is_fetched = own_calls_enter(&calls, store->context) && read_table(footprint, store, seconds);
        own_calls_leave(&calls);
    }
    if (footprint->is_fetched) {
        release(footprint->slab);
        footprint->slab = NULL;
    }
    mutex_unlock(&mutex);
    if (footprint->is_fetched) qsort(footprint->cells, footprint->cell_count, sizeof *footprint->cells, by_line);
    return footprint->is_fetched;
}

bool footprint_is_lost(const struct footprint *footprint) {
    return !footprint->is_fetched && (!footprint->slab || is_stale(footprint->slab));
}

void footprint_free(struct footprint *footprint, struct point end) {
    if (!footprint) return;
    mutex_lock(&mutex);
    struct slab *slab = footprint->slab;
    if (slab && !point_has_finished(end) &&
        (end.history != slab->last_use.history || end.position > slab->last_use.position))
        slab->last_use = end;
    release(slab);
    footprint_count--;
    mutex_unlock(&mutex);
    free(footprint->cells);
    free(footprint);
}

void footprint_note_new_stream(struct stream *stream) {
    ((struct supply *)extension_of(stream, &supplies))->is_for_another_stream = true;
}

/* A slab that is still held goes with its last holder. */
static void forget_slabs(struct store *store) {
    for (struct slab *slab; (slab = store->spare); free(slab)) store->spare = slab->next;
    store->newest = NULL;
    store->bytes = 0;
    store->generation++;
}

size_t footprint_bytes(const struct context *context) {
    return ((const struct store *)extension_of(context, &stores))->bytes;
}

bool footprint_give_up(const struct context *context) {
    struct store *store = extension_of(context, &stores);
    struct own_calls calls;
    mutex_lock(&mutex);
    bool has_any = own_calls_enter(&calls, context) && store->newest;
    for (const struct slab *slab = store->newest; has_any && slab; slab = slab->older)
        DRIVER(cuMemFree_v2, slab->address);
    own_calls_leave(&calls);
    if (has_any) forget_slabs(store);
    mutex_unlock(&mutex);
    return has_any;
}

void footprint_end_with(const struct context *context) {
    struct store *store = extension_of(context, &stores);
    mutex_lock(&mutex);
    forget_slabs(store);
    store->is_pinned = false;
    store->stream = NULL;
    mutex_unlock(&mutex);
}
