#include "checks/kernel/shadowed.h"

#include <search.h>
#include <stdlib.h>

#include "process/coverage.h"
#include "process/driver.h"
#include "state/own_calls.h"
#include "state/submit.h"

enum { OBJECTS_MAX = 1 << 16, START_ALIGNMENT = 32, WAIT_SECONDS = 5 };

#define SOME_OBJECTS "initcheck for some allocations"

STATIC_MUTEX(mutex, RANK_CHECK_WORK);
static void *root;
static LIST_HEAD(, shadowed) all;
static _Atomic size_t count;
static size_t escaped_count;
static _Atomic uint64_t version;

void shadowed_lock(void) { mutex_lock(&mutex); }
void shadowed_unlock(void) { mutex_unlock(&mutex); }
bool shadowed_try_lock(void) { return mutex_lock_within(&mutex, WAIT_SECONDS); }
bool shadowed_exist(void) { return count; }
uint64_t shadowed_version(void) { return version; }
struct shadowed *shadowed_first(void) {
    return LIST_FIRST(&all);
}

/* Objects that overlap are equal. Each begins with its range. */
static int compare(const void *left, const void *right) {
    const uintptr_t *a = left;
    const uintptr_t *b = right;
    return a[1] <= b[0] ? -1 : a[0] >= b[1];
}

struct shadowed *shadowed_find(uintptr_t start, uintptr_t end) {
    struct shadowed **node = start < end ? tfind((uintptr_t[]){start, end}, &root, compare) : NULL;
    return node ? *node : NULL;
}

void shadowed_drop(struct shadowed *object) {
    if (object->memory) {
        object->memory->last_use = history_point(&object->stream->history);
        object->memory->needs_quiet = object->has_other_streams || device_has_open_work();
        device_give_back(device_of(object->context), object->memory);
    }
    tdelete(object, &root, compare);
    LIST_REMOVE(object, link);
    escaped_count -= object->has_escaped;
    count--;
    version++;
    free(object);
}

void shadowed_drop_range(uintptr_t start, uintptr_t end) {
    for (struct shadowed *object; (object = shadowed_find(start, end));) shadowed_drop(object);
}

void shadowed_drop_escaped(void) {
    if (!escaped_count) return;
    FOR_EACH_SHADOWED(each) {
        if (each->has_escaped) shadowed_drop(each);
    }
}

void shadowed_note_escape(struct shadowed *object) {
    escaped_count += !object->has_escaped;
    object->has_escaped = true;
}

struct shadowed *shadowed_add(uintptr_t start, uintptr_t end, const struct context *context) {
    shadowed_drop_range(start, end);
    struct shadowed *object = count < OBJECTS_MAX && start % START_ALIGNMENT == 0 ? malloc(sizeof *object) : NULL;
    if (object) *object = (struct shadowed){start, end, context, .clock = history_clock()};
    if (!object || !tsearch(object, &root, compare)) {
        free(object);
        coverage_add_loss(
            1, start % START_ALIGNMENT ? "they are not aligned to 32 bytes" : "too many were unwritten at once",
            SOME_OBJECTS);
        return NULL;
    }
    LIST_INSERT_HEAD(&all, object, link);
    count++;
    version++;
    return object;
}

bool shadowed_add_span(struct shadowed *object, uintptr_t start, uintptr_t end) {
    if (object->memory) return false;
    for (size_t i = object->span_count; i-- > 0;) {
        struct written_span span = object->spans[i];
        if (span.start > end || span.end < start) continue;
        start = min_u64(start, span.start);
        end = max_u64(end, span.end);
        object->spans[i] = object->spans[--object->span_count];
    }
    if (object->span_count == SPANS_KEPT) return false;
    object->spans[object->span_count++] = (struct written_span){start, end};
    if (start <= object->start && end >= object->end) shadowed_drop(object);
    return true;
}

uint8_t shadowed_byte_by_spans(const struct shadowed *object, uintptr_t word) {
    uint8_t byte = 0;
    for (uintptr_t at = word; at < min_u64(word + SHADOW_SCALE, object->end); at++) {
        bool is_written = false;
        for (size_t i = 0; i < object->span_count; i++)
            is_written |= at >= object->spans[i].start && at < object->spans[i].end;
        byte |= (uint8_t)(!is_written << (at - word));
    }
    return byte;
}

bool shadowed_set(struct shadowed *object, struct shadow_queue queue, uint64_t offset, uint8_t value, uint64_t width,
                  uint64_t pitch, uint64_t height) {
    uint64_t start = object->memory->address + offset;
    submit_begin_rival(queue.stream);
    int code = !width        ? CODE_SUCCESS
               : height == 1 ? DRIVER(cuMemsetD8Async, start, value, width, queue.handle)
                             : DRIVER(cuMemsetD2D8Async, start, pitch, value, width, height, queue.handle);
    submit_end_rival(queue.stream);
    if (code != CODE_SUCCESS) shadowed_drop(object);
    return code == CODE_SUCCESS;
}

/* The offsets count from the object's start. */
static bool copy_span(struct shadowed *object, struct shadow_queue queue, uint64_t start, uint64_t end) {
    uint64_t first = rounded_up(start, SHADOW_SCALE) / SHADOW_SCALE;
    bool is_set = shadowed_set(object, queue, first, 0, max_u64(end / SHADOW_SCALE, first) - first, 0, 1);
    for (size_t i = 0; is_set && i < 2; i++) {
        uint64_t edge = i ? end : start;
        uint8_t value = shadowed_byte_by_spans(object, object->start + edge - edge % SHADOW_SCALE);
        is_set = edge % SHADOW_SCALE == 0 || shadowed_set(object, queue, edge / SHADOW_SCALE, value, 1, 0, 1);
    }
    return is_set;
}

static bool give_shadow(struct shadowed *object, struct shadow_queue queue) {
    struct device *device = device_of(object->context);
    size_t size = shadowed_size(object);
    struct own_calls calls;
    bool is_open = own_calls_enter(&calls, object->context) && device_open(object->context) == CODE_SUCCESS;
    own_calls_leave(&calls);
    object->memory = is_open ? device_take(device, FOR_SHADOWS, size, queue.stream) : NULL;
    if (!object->memory) {
        coverage_add_loss(1, "the memory for shadows is full", SOME_OBJECTS);
        shadowed_drop(object);
        return false;
    }
    version++;
    object->stream = queue.stream;
    bool is_set = shadowed_set(object, queue, 0, SHADOW_UNWRITTEN, size, 0, 1) &&
                  copy_span(object, queue, object->end - object->start, size * SHADOW_SCALE);
    for (size_t i = 0; is_set && i < object->span_count; i++)
        is_set = copy_span(object, queue, object->spans[i].start - object->start, object->spans[i].end - object->start);
    if (is_set) object->settled = (struct point){&queue.stream->history, history_end(&queue.stream->history) + 1};
    return is_set;
}

/* Another stream could write before the shadow is set up, and making it wait could hang the program. */
uint64_t shadowed_use(struct shadowed *object, struct shadow_queue queue) {
    bool is_near = queue.stream && contexts_owner(queue.stream->context) == object->context;
    if (is_near && !object->memory) return give_shadow(object, queue) ? object->memory->address : 0;
    bool is_elsewhere = is_near && object->settled.history != &queue.stream->history;
    if (is_elsewhere && !point_has_finished(object->settled)) history_read_progress(object->settled.history);
    if (!is_near || (is_elsewhere && !point_has_finished(object->settled))) {
        coverage_add_loss(1, "two streams or GPUs began to use them at once", SOME_OBJECTS);
        shadowed_drop(object);
        return 0;
    }
    object->has_other_streams |= queue.stream != object->stream;
    return object->memory->address;
}

static void forget(void) {
    root = NULL;
    LIST_INIT(&all);
    count = escaped_count = 0;
}

IN_FORKED_CHILD(forget)
