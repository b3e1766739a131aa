#include "checks/kernel/object_table.h"

#include <stdlib.h>

#include "checks/kernel/device_memory.h"
#include "checks/kernel/objects.h"
#include "checks/kernel/variables.h"
#include "process/coverage.h"
#include "state/extensions.h"

enum { OBJECTS_MAX = 1 << 16, FREED_LISTED = 256, EDGES_EACH = 8 };

struct copy {
    struct device *device;
    struct device_memory *memory;
    uint64_t key, version, heap; /* of the stream, and of what it holds */
    uint32_t heap_epoch;
};

struct objects {
    struct object *items;
    size_t count;
    bool is_cut_short;
};

STATIC_MUTEX(mutex, RANK_CHECK_WORK);
static struct extension copies = {.of = RECORD_STREAM, .size = sizeof(struct copy)};
static struct object_table *table;
static uint64_t table_version;
static _Atomic uint32_t heap_epoch = 1;

void object_table_start(void) { extension_reserve(&copies); }

void object_table_distrust_heap(void) { atomic_fetch_add_explicit(&heap_epoch, 1, memory_order_relaxed); }

static void add(struct objects *objects, struct object object) {
    objects->is_cut_short |= objects->count == OBJECTS_MAX;
    if (!objects->is_cut_short) objects->items[objects->count++] = object;
}

static void add_live(const struct allocation *allocation, void *data) {
    struct objects *objects = data;
    struct object object = object_of(allocation);
    struct object *last = &objects->items[objects->count ? objects->count - 1 : 0];
    if (objects->count && last->is_mapping && object.is_mapping && last->end == object.start) {
        last->end = object.end;
    } else {
        add(objects, object);
    }
}

/* The pieces take the place of their segments, in whose other parts a pointer has no bounds. */
static void add_unpooled(const struct allocation *allocation, void *objects) {
    if (!(allocation->pooled & POOLED_HAS_PIECES)) add_live(allocation, objects);
}

static void add_piece(const struct allocation *allocation, void *objects) {
    add(objects, (struct object){allocation->start, allocation_end(allocation), .kind = OBJECT_LIVE});
}

static void add_freed(const struct allocation *allocation, void *objects) {
    if (!object_of(allocation).is_mapping)
        add(objects, (struct object){allocation->start, allocation_end(allocation), .kind = OBJECT_FREED});
}

static void add_variable(const struct variable *variable, void *objects) {
    add(objects, (struct object){variable->start, variable->start + variable->size, OBJECT_VARIABLE,
                                 .has_front_zone = !variable->follows_another});
}

static int by_start(const void *left, const void *right) {
    uintptr_t a = *(const uintptr_t *)left;
    uintptr_t b = *(const uintptr_t *)right;
    return (a > b) - (a < b);
}

/* The addresses at which the bounds can change, in order. */
static size_t list_edges(const struct objects *objects, uint64_t *edges) {
    size_t count = 0;
    edges[count++] = 0;
    edges[count++] = 1;
    for (const struct object *each = objects->items; each < objects->items + objects->count; each++) {
        const uint64_t own[EDGES_EACH] = {each->start - OBJECT_REACH,
                                          each->start - OBJECT_NEAR,
                                          each->start,
                                          each->start + 1,
                                          each->end,
                                          each->end + 1,
                                          rounded_up(each->end, OBJECT_REACH),
                                          each->end + OBJECT_REACH};
        memcpy(&edges[count], own, sizeof own);
        count += EDGES_EACH;
    }
    qsort(edges, count, sizeof *edges, by_start);
    return count;
}

/* Moves `*next` to the first object that ends after the pointer, and gives those around it. */
static void find_around(const struct object *objects, size_t count, size_t *next, uintptr_t pointer,
                        struct object around[3]) {
    while (*next < count && objects[*next].end <= pointer) ++*next;
    bool is_inside = *next < count && objects[*next].start <= pointer;
    around[0] = *next > 0 ? objects[*next - 1] : (struct object){0};
    around[1] = is_inside ? objects[*next] : (struct object){0};
    around[2] = *next + is_inside < count ? objects[*next + is_inside] : (struct object){0};
}

static struct bounds bounds_of_other(uintptr_t pointer, const struct object *object) {
    if (object->kind == OBJECT_VARIABLE) return objects_variable_bounds(pointer, object);
    return object->kind || !pointer ? (struct bounds){(int64_t)object->start, (int64_t)object->start} : OPEN_BOUNDS;
}

/* The live objects come first, then the variables, then the freed ones. Each part is in order. */
static size_t fill(const struct objects *objects, const size_t ends[3], uint64_t *starts, struct bounds *bounds) {
    size_t next[3] = {0};
    size_t count = 0;
    for (size_t i = 0, edges = list_edges(objects, starts); i < edges; i++) {
        struct object around[3];
        find_around(objects->items, ends[0], &next[0], starts[i], around);
        if (!objects_bounds_among(starts[i], around, &bounds[count])) {
            find_around(objects->items + ends[0], ends[1] - ends[0], &next[1], starts[i], around);
            if (!around[1].kind) find_around(objects->items + ends[1], ends[2] - ends[1], &next[2], starts[i], around);
            bounds[count] = bounds_of_other(starts[i], &around[1]);
        }
        if (count == 0 || memcmp(&bounds[count - 1], &bounds[count], sizeof *bounds) != 0) starts[count++] = starts[i];
    }
    return count;
}

/* An object's first page comes before the later pages of any other, and a large object before a small one. */
static void fill_pages(struct object_table *built, const struct bounds *bounds) {
    memset(built->pages, 0, sizeof built->pages);
    for (int is_first = 0; is_first <= 1; is_first++) {
        for (size_t i = 0; i < built->count; i++) {
            uint64_t low = (uint64_t)bounds[i].low;
            uint64_t high = (uint64_t)bounds[i].high;
            if (low >= high || low < built->starts[i] || high > built->starts[i + 1]) continue;
            uint64_t page = low >> TABLE_PAGE_BITS;
            uint64_t count = is_first ? 1 : min_u64(((high - 1) >> TABLE_PAGE_BITS) - page + 1, TABLE_PAGES);
            for (; count--; page++) {
                struct bounds *entry = &built->pages[page % TABLE_PAGES];
                bool is_later_page = ((uint64_t)entry->low >> TABLE_PAGE_BITS) % TABLE_PAGES != page % TABLE_PAGES;
                if ((uint64_t)(entry->high - entry->low) < high - low || (is_first && is_later_page))
                    *entry = bounds[i];
            }
        }
    }
}

static size_t size_of(size_t count) {
    return sizeof *table + (count + 1) * sizeof(uint64_t) + count * sizeof(struct bounds);
}

static void gather(struct objects *objects, size_t ends[3]) {
    allocations_visit(add_unpooled, objects);
    size_t unpooled = objects->count;
    pieces_visit(add_piece, objects);
    ends[0] = objects->count;
    variables_visit(add_variable, objects);
    ends[1] = objects->count;
    allocations_visit_freed(FREED_LISTED, add_freed, objects);
    ends[2] = objects->count;
    for (size_t i = 0; i < unpooled; i++) object_find_zones(&objects->items[i]);
    if (unpooled < ends[0]) qsort(objects->items, ends[0], sizeof *objects->items, by_start);
    for (size_t i = 1; i < 3; i++)
        qsort(objects->items + ends[i - 1], ends[i] - ends[i - 1], sizeof *objects->items, by_start);
}

/* Null if there is no room. */
static struct object_table *build(void) {
    static struct object *room;
    if (!room && !(room = malloc(OBJECTS_MAX * sizeof *room))) return NULL;
    struct objects objects = {.items = room};
    size_t ends[3];
    gather(&objects, ends);
    size_t most = EDGES_EACH * objects.count + 2;
    struct object_table *built = objects.is_cut_short ? NULL : malloc(size_of(most));
    if (!built) return NULL;
    struct bounds *bounds = (struct bounds *)&built->starts[most + 1];
    built->count = (uint32_t)fill(&objects, ends, built->starts, bounds);
    built->starts[built->count] = UINT64_MAX;
    fill_pages(built, bounds);
    memmove(&built->starts[built->count + 1], bounds, built->count * sizeof *bounds);
    return built;
}

static bool update(struct copy *copy, struct copy wanted, struct stream *stream, void *handle) {
    if (table_version != wanted.version) {
        free(table);
        table = build();
        table_version = wanted.version;
    }
    if (!table) return false;
    size_t size = size_of(table->count);
    wanted.memory = copy->memory;
    bool is_own =
        wanted.memory && copy->device == wanted.device && wanted.memory->generation == wanted.device->generation;
    if (!is_own || wanted.memory->size < size) {
        if (wanted.memory) wanted.memory->last_use = history_point(&stream->history);
        if (wanted.memory) device_give_back(copy->device, wanted.memory);
        wanted.memory = device_take(wanted.device, FOR_TABLES, size, NULL);
    }
    bool has_objects =
        is_own && wanted.memory == copy->memory && copy->version == wanted.version && copy->key == wanted.key;
    *copy = (struct copy){wanted.device, .memory = wanted.memory};
    table->heap = wanted.heap;
    table->heap_epoch = wanted.heap_epoch;
    if (!wanted.memory ||
        !device_write(handle, wanted.memory->address, table, has_objects ? offsetof(struct object_table, pages) : size))
        return false;
    *copy = wanted;
    return true;
}

uint64_t object_table_for(struct device *device, struct stream *stream, void *handle) {
    struct copy *copy = extension_of(stream, &copies);
    struct copy wanted = {device,       NULL,
                          stream->key,  objects_version() + pieces_version(),
                          device->heap, device->heap ? 1 + heap_epoch % (HEAP_EPOCHS - 1) : 0};
    mutex_lock(&mutex);
    bool is_current = copy->device == device && copy->key == wanted.key && copy->version == wanted.version &&
                      copy->heap == wanted.heap && copy->heap_epoch == wanted.heap_epoch &&
                      copy->memory->generation == device->generation;
    uint64_t address = is_current || update(copy, wanted, stream, handle) ? copy->memory->address : 0;
    mutex_unlock(&mutex);
    if (address) return address;
    coverage_add_loss(1, "there was no room for the table of allocations",
                      "the pointers that some launches load from memory");
    object_table_distrust_heap();
    return device->empty_table;
}
