#include "checks/kernel/block_room.h"

#include "checks/kernel/device_memory.h"
#include "checks/kernel/omissions.h"
#include "checks/kernel/small_cells.h"
#include "state/extensions.h"

/* The hardware gives out shared memory in such units, and an access just past the end must not reach the room. */
enum { SHARED_UNIT = 128 };

enum { CACHED_BYTES = 128, ARENAS_MAX = 32, SLOTS_LEAST = 4 };

/* Cells in shared memory are worth fewer blocks at once, down to this many threads on a multiprocessor. */
enum { THREADS_ENOUGH = 512 };

struct arenas {
    size_t count;
    uint32_t locks_used;
    struct slot_arena {
        struct device_memory *memory;
        uint32_t slot_bytes, slot_count, first_lock;
    } items[ARENAS_MAX];
};

STATIC_MUTEX(mutex, RANK_CHECK_WORK);
static struct extension all_arenas = {.of = RECORD_CONTEXT, .size = sizeof(struct arenas)};

void block_room_start(void) { extension_reserve(&all_arenas); }

static uint64_t cell_bytes(const struct twin *twin, const struct launch_shape *shape, uint64_t span,
                           uint64_t group_bytes) {
    const struct room_needs *wants = &twin->rewritten.room;
    uint64_t copiers = wants->has_copies ? rounded_up(extent_volume(shape->block) * COPIER_BYTES, CACHED_BYTES) : 0;
    return rounded_up(copiers + ((span + SHARED_UNIT) >> wants->cell_shift) / GROUP_CELLS * group_bytes, CACHED_BYTES);
}

struct limits {
    const struct twin *twin;
    const struct launch_shape *shape;
    uint64_t extra_max;
};

static bool fits(const struct limits *limits, uint64_t extra, uint64_t blocks) {
    return extra <= limits->extra_max && kernels_blocks_at_once(limits->twin->function, limits->shape, extra) >= blocks;
}

/* Blocks can wait for each other only if all of them run at once, and then they all must with the room too. */
static bool choose(const struct twin *twin, void *original, const struct wish *wish, uint64_t share,
                   struct block_room *room) {
    const struct room_needs *wants = &twin->rewritten.room;
    const struct launch_shape *shape = &wish->shape;
    uint64_t used = (uint64_t)twin->static_shared + shape->shared_bytes;
    uint64_t shared_max = device_of(wish->context)->shared_max;
    struct limits limits = {twin, shape, shared_max - min_u64(used, shared_max)};
    uint64_t native = kernels_blocks_at_once(original, shape, 0);
    uint64_t least = (wants->may_wait || wish->is_cooperative) && share <= native ? share : 1;
    *room = (struct block_room){.before = (uint32_t)rounded_up((uint64_t)twin->static_shared, SHADOW_ALIGNMENT)};
    uint64_t span = rounded_up(room->before + shape->shared_bytes, SHARED_UNIT);
    room->control = (uint32_t)(span - room->before);
    uint64_t extra = room->control - shape->shared_bytes + sizeof(struct control);
    if (!fits(&limits, extra, least)) return false;
    if (wants->has_marks && fits(&limits, extra + span / SHADOW_SCALE, least)) {
        room->marked = (uint32_t)span;
        extra += span / SHADOW_SCALE;
    }
    if (wants->has_marks && span && !room->marked) omissions_tell(twin, OMITS_UNWRITTEN_SHARED, NO_SHARED_LEFT);
    if (wants->has_small_cells) {
        room->raced = (uint32_t)span;
        room->cell_bytes =
            (uint32_t)rounded_up(((span + SHARED_UNIT) >> wants->cell_shift) * SMALL_CELL_BYTES, CACHED_BYTES);
        extra += room->cell_bytes;
        if (!fits(&limits, extra, least)) return false;
    } else if (wants->has_cells) {
        uint64_t near_group =
            (uint64_t)(room_planes(wants) | 1) * PLANE_BYTES; /* an odd number spreads over the banks */
        uint64_t near = cell_bytes(twin, shape, span, near_group);
        uint64_t wanted = min_u64(min_u64(native, share), THREADS_ENOUGH / extent_volume(shape->block));
        bool is_near = fits(&limits, extra + near, max_u64(least, wanted));
        room->raced = (uint32_t)span;
        room->group_bytes = is_near ? (uint32_t)near_group
                                    : (uint32_t)rounded_up((uint64_t)room_planes(wants) * PLANE_BYTES, CACHED_BYTES);
        room->cell_bytes = (uint32_t)cell_bytes(twin, shape, span, room->group_bytes);
        room->slot_count = is_near ? 0 : (uint32_t)max_u64(native, 1);
        extra += is_near ? near : 0;
    }
    room->extra = (uint32_t)extra;
    return true;
}

/* `share` is how many of the grid's blocks each multiprocessor would have if all ran at once. */
bool block_room_choose(struct twin *twin, void *original, const struct wish *wish, struct block_room *room) {
    struct room_choice *last = &twin->room;
    uint64_t multiprocessors = max_u64(device_of(wish->context)->multiprocessors, 1);
    uint64_t share = min_u64((extent_volume(wish->shape.grid) - 1) / multiprocessors + 1, UINT8_MAX);
    uint64_t key = extent_volume(wish->shape.block) << 48 | share << 40 | (uint64_t)wish->is_cooperative << 32 |
                   wish->shape.shared_bytes;
    spin_lock(&last->guard, RANK_CHECK_DATA);
    bool is_known = last->key == key;
    bool has_room = last->has_room;
    *room = last->room;
    spin_unlock(&last->guard, RANK_CHECK_DATA);
    if (is_known) return has_room;
    has_room = choose(twin, original, wish, share, room);
    spin_lock(&last->guard, RANK_CHECK_DATA);
    last->key = key;
    last->has_room = has_room;
    last->room = *room;
    spin_unlock(&last->guard, RANK_CHECK_DATA);
    return has_room;
}

static const struct slot_arena *arena_for(struct device *device, uint32_t bytes, uint32_t count) {
    struct arenas *arenas = extension_of(device->context, &all_arenas);
    for (const struct slot_arena *each = arenas->items; each < arenas->items + arenas->count; each++) {
        if (each->slot_bytes >= bytes && each->slot_count >= count) return each;
    }
    bytes = (uint32_t)rounded_up(bytes, UINT64_C(1) << (29 - __builtin_clz(bytes)));
    bool has_room = arenas->count < ARENAS_MAX && arenas->locks_used + count <= SLOT_LOCKS;
    struct device_memory *memory = has_room ? device_take(device, FOR_SHADOWS, (size_t)bytes * count, NULL) : NULL;
    if (!memory) return NULL;
    arenas->items[arenas->count] = (struct slot_arena){memory, bytes, count, arenas->locks_used};
    arenas->locks_used += count;
    return &arenas->items[arenas->count++];
}

/* Until here `slot_count` is that for one multiprocessor. Launches that run side by side share the slots. */
bool block_room_find_slots(const struct twin *twin, struct device *device, const struct launch_shape *shape,
                           struct block_room *room) {
    if (!room->slot_count) return true;
    uint64_t count = SLOTS_LEAST;
    while (count < 4 * min_u64(extent_volume(shape->grid), UINT32_MAX)) count *= 4;
    count = min_u64(count, (uint64_t)room->slot_count * device->multiprocessors);
    mutex_lock(&mutex);
    const struct slot_arena *arena = arena_for(device, room->cell_bytes, (uint32_t)count);
    room->slot_count = arena ? arena->slot_count : 0;
    room->slot_bytes = arena ? arena->slot_bytes : 0;
    room->slots = arena ? arena->memory->address : 0;
    room->locks =
        arena ? device->claims + offsetof(struct claims, slot_locks) + arena->first_lock * sizeof(uint32_t) : 0;
    mutex_unlock(&mutex);
    if (arena) return true;
    room->raced = room->cell_bytes = 0;
    omissions_tell(twin, OMITS_RACES, NO_ROOM_FOR_CELLS);
    return false;
}

void block_room_drop_slots(struct device *device) {
    struct arenas *arenas = device->context ? extension_of(device->context, &all_arenas) : &(struct arenas){0};
    mutex_lock(&mutex);
    while (arenas->count) device_give_back(device, arenas->items[--arenas->count].memory);
    arenas->locks_used = 0;
    mutex_unlock(&mutex);
}
