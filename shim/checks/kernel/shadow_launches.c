#include "checks/kernel/shadow_launches.h"

#include <stdlib.h>

#include "checks/kernel/objects.h"
#include "process/coverage.h"
#include "process/peek.h"
#include "state/extensions.h"

enum { TABLE_OBJECTS_MAX = 4096, SCANNED_BYTES_LEAST = 256 << 10 };

static const struct shadow_view ALL_WRITTEN = {0, UINT64_MAX, 0};

/* Each stream has a copy of the table, which is rewritten in the stream's order. */
struct table_copy {
    struct device *device;
    struct device_memory *memory;
    uint64_t key, version;
};

static struct extension copies = {.of = RECORD_STREAM, .size = sizeof(struct table_copy)};
static struct point scans[SCANS_MAX]; /* the last that had each flag */

void shadow_launches_start(void) {
    extension_reserve(&copies);
    shadow_kernels_start();
}

/* A flag is not given out again before its scan has ended, but then it can be before it has been read. */
static void queue_scan(struct shadowed *object, struct shadow_queue queue) {
    static size_t turn;
    struct device *device = device_of(object->context);
    size_t index = turn++ % SCANS_MAX;
    if (!device->mailbox_address || !point_has_finished(scans[index])) return;
    device->mailbox->scans[index] = 0;
    uint64_t flag = device->mailbox_address + offsetof(struct mailbox, scans) + index * sizeof(uint32_t);
    if (!shadow_kernels_search(queue, object->memory->address, shadowed_size(object), flag)) return;
    object->scanned = scans[index] = (struct point){&queue.stream->history, history_end(&queue.stream->history) + 1};
    object->scan = index + 1;
}

static bool is_scanned_as_written(struct shadowed *object) {
    size_t index = object->scan - 1;
    if (!object->scan) return false;
    history_read_progress(object->scanned.history);
    if (!point_has_finished(object->scanned)) return false;
    object->scan = 0;
    return memcmp(&scans[index], &object->scanned, sizeof *scans) == 0 &&
           !device_of(object->context)->mailbox->scans[index];
}

/* A large object is looked at ever less often, and loses its shadow once all of it is written. */
static struct shadow_view view_of_object(struct shadowed *object, struct shadow_queue queue) {
    struct shadow_view view = {object->start, .size = object->end - object->start};
    if (is_scanned_as_written(object)) {
        shadowed_drop(object);
    } else if ((view.shadow = shadowed_use(object, queue))) {
        uint64_t uses = ++object->uses;
        if (uses > 1 && !(uses & (uses - 1)) && !object->scan && view.size >= SCANNED_BYTES_LEAST)
            queue_scan(object, queue);
    }
    return view;
}

/* A pointer just outside its object gets that object's view, and one to what counts as written all up to the next
 * objects. The bounds can be those of two objects that touch, and then the one counts that holds the pointer. */
static struct shadow_view view_of_root(const struct root_values *values, struct bounds bounds,
                                       struct shadow_queue queue) {
    uintptr_t pointer = 0;
    for (size_t i = 0; i < ROOT_WORDS_MAX; i++) {
        int64_t word = (int64_t)values->words[i];
        bool is_near = word >= bounds.low - OBJECT_REACH && word <= bounds.high + OBJECT_REACH;
        if (bounds.low < 0 || bounds.low == bounds.high) {
            if (!pointer && peek_is_pointer((uintptr_t)word, 1)) pointer = (uintptr_t)word;
        } else if (is_near) {
            pointer = min_u64(max_u64((uintptr_t)word, (uintptr_t)bounds.low), (uintptr_t)bounds.high - 1);
        }
    }
    struct shadowed *object = shadowed_find(pointer, pointer + 1);
    if (object) return view_of_object(object, queue);
    uintptr_t low = 0;
    uintptr_t high = UINTPTR_MAX;
    while ((object = shadowed_find(low, pointer))) low = object->end;
    while ((object = shadowed_find(pointer, high))) high = object->start;
    return (struct shadow_view){low, high - low, 0};
}

static int by_start(const void *left, const void *right) {
    const struct shadow_view *a = left;
    const struct shadow_view *b = right;
    return (a->start > b->start) - (a->start < b->start);
}

/* Null if there is no room. A kernel can load a pointer to any object. */
static struct shadow_table *build_table(struct shadow_queue queue) {
    static struct shadow_table *table;
    if (!table) table = malloc(sizeof *table + (2 * TABLE_OBJECTS_MAX + 1) * sizeof *table->views);
    if (!table) return NULL;
    struct shadow_view *objects = table->views + TABLE_OBJECTS_MAX + 1;
    size_t count = 0;
    FOR_EACH_SHADOWED(each) {
        if (count == TABLE_OBJECTS_MAX) {
            coverage_add_loss(1, "too many were unwritten at once", SOME_OBJECTS);
            shadowed_drop(each);
        } else if ((objects[count] = view_of_object(each, queue)).shadow) {
            count++;
        }
    }
    qsort(objects, count, sizeof *objects, by_start);
    uint64_t end = 0;
    for (size_t i = 0; i < count; i++) {
        struct shadow_view object = objects[i];
        table->views[2 * i] = (struct shadow_view){end, object.start - end, 0};
        table->views[2 * i + 1] = object;
        end = object.start + object.size;
    }
    table->views[2 * count] = (struct shadow_view){end, UINT64_MAX - end, 0};
    table->count = 2 * count + 1;
    return table;
}

static bool update_table(struct table_copy *copy, struct device *device, struct shadow_queue queue) {
    const struct shadow_table *table = build_table(queue);
    if (!table) return false;
    size_t size = sizeof *table + table->count * sizeof *table->views;
    if (copy->memory &&
        (copy->device != device || copy->memory->generation != device->generation || copy->memory->size < size)) {
        copy->memory->last_use = (struct point){&queue.stream->history, history_end(&queue.stream->history) + 1};
        device_give_back(copy->device, copy->memory);
        copy->memory = NULL;
    }
    if (!copy->memory) copy->memory = device_take(device, FOR_TABLES, 2 * size, NULL);
    *copy = (struct table_copy){device, copy->memory, queue.stream->key, shadowed_version()};
    return copy->memory && device_write(queue.handle, copy->memory->address, table, size);
}

static uint64_t table_for(struct shadow_queue queue) {
    struct table_copy *copy = queue.stream ? extension_of(queue.stream, &copies) : NULL;
    struct device *device = copy ? device_of(contexts_owner(queue.stream->context)) : NULL;
    bool is_current = copy && copy->memory && copy->key == queue.stream->key && copy->version == shadowed_version();
    if (is_current || (copy && update_table(copy, device, queue))) return copy->memory->address;
    coverage_add_loss(1, "there was no room for the table of shadows", SOME_OBJECTS);
    shadowed_drop_range(0, UINTPTR_MAX);
    return 0;
}

bool shadow_launches_prepare(const struct rewritten *twins, const struct root_values *values, struct shadow_queue queue,
                             struct launch_block *block) {
    struct shadow_view *views = (struct shadow_view *)&block->bounds[twins->root_count];
    shadowed_lock();
    uint64_t table = twins->uses_shadow_table && shadowed_exist() ? table_for(queue) : 0;
    bool has_changed = block->shadows != table;
    block->shadows = table;
    for (size_t i = 0; i < twins->root_count; i++) {
        struct shadow_view view = shadowed_exist() ? view_of_root(&values[i], block->bounds[i], queue) : ALL_WRITTEN;
        has_changed |= memcmp(&views[i], &view, sizeof view) != 0;
        views[i] = view;
    }
    shadowed_unlock();
    return has_changed;
}

static void forget(void) { memset(scans, 0, sizeof scans); }

IN_FORKED_CHILD(forget)
