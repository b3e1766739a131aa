#include "checks/kernel/shadowed.h"

#include <search.h>
#include <stdlib.h>

#include "process/coverage.h"

enum { OBJECTS_MAX = 1 << 16, WAIT_SECONDS = 5, SETTLING_POLLS = 50 };

static const double SETTLING_SECONDS = 0.002;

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
    struct shadowed *object = count < OBJECTS_MAX ? malloc(sizeof *object) : NULL;
    if (object) *object = (struct shadowed){start, end, context, .clock = history_clock()};
    if (!object || !tsearch(object, &root, compare)) {
        free(object);
        coverage_add_loss(1, "too many were unwritten at once", SOME_OBJECTS);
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
    for (uintptr_t at = max_u64(word, object->start); at < min_u64(word + SHADOW_SCALE, object->end); at++) {
        bool is_written = false;
        for (size_t i = 0; i < object->span_count; i++)
            is_written |= at >= object->spans[i].start && at < object->spans[i].end;
        byte |= (uint8_t)(!is_written << (at - word));
    }
    return byte;
}

void shadowed_unsettle(struct shadowed *object, struct shadow_queue queue) {
    device_mark_use(object->memory, queue.handle);
    object->unsettled_after = history_point(&queue.stream->history);
    object->scan = 0;
}

static bool mark_span(const struct shadowed *object, struct shadow_queue queue, uintptr_t start, uintptr_t end) {
    return shadow_kernels_mark(queue, (struct shadow_rows){shadowed_shadow(object), start, 0}, (struct shadow_rows){0},
                               end - start, 1);
}

static bool give_shadow(struct shadowed *object, struct shadow_queue queue) {
    size_t size = shadowed_size(object);
    uintptr_t origin = shadowed_origin(object);
    object->memory = device_take(device_of(object->context), FOR_SHADOWS, size, queue.stream);
    object->stream = queue.stream;
    bool is_set = object->memory && shadow_kernels_clear(queue, object->memory->address, size) &&
                  mark_span(object, queue, origin, object->start) &&
                  mark_span(object, queue, object->end, origin + size * SHADOW_SCALE);
    for (size_t i = 0; is_set && i < object->span_count; i++)
        is_set = mark_span(object, queue, object->spans[i].start, object->spans[i].end);
    if (is_set) shadowed_unsettle(object, queue);
    version++;
    return is_set;
}

/* Making another stream wait for that could hang the program. Only our own work is worth a short wait. */
static bool is_settled_for(struct shadowed *object, const struct stream *stream) {
    struct point *point = &object->unsettled_after;
    if (!point->history || point->history == &stream->history) return true;
    history_read_progress(point->history);
    int polls = 0;
    for (double start = seconds_now(); !device_use_has_ended(object->memory); sched_yield()) {
        if (!point_has_finished(*point) || (++polls > SETTLING_POLLS && seconds_now() - start > SETTLING_SECONDS))
            return false;
    }
    *point = (struct point){0};
    return true;
}

uint64_t shadowed_use(struct shadowed *object, struct shadow_queue queue) {
    bool is_near = queue.stream && contexts_owner(queue.stream->context) == object->context;
    const char *obstacle = !is_near          ? "another GPU or context uses them"
                           : !object->memory ? (give_shadow(object, queue) ? NULL : "the memory for shadows is full")
                           : is_settled_for(object, queue.stream)
                               ? NULL
                               : "a second stream used them while the first was busy";
    if (obstacle) {
        coverage_add_loss(1, obstacle, SOME_OBJECTS);
        shadowed_drop(object);
        return 0;
    }
    object->has_other_streams |= queue.stream != object->stream;
    return shadowed_shadow(object);
}

static void forget(void) {
    root = NULL;
    LIST_INIT(&all);
    count = escaped_count = 0;
}

IN_FORKED_CHILD(forget)
