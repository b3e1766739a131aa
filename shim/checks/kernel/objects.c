#include "checks/kernel/objects.h"

#include "checks/kernel/variables.h"
#include "diagnose/diagnosers.h"
#include "process/readable.h"
#include "process/thread_memory.h"
#include "state/allocation_calls.h"
#include "util/hash.h"

enum { RECENT = 512, LEAST_ADDRESS = 1 << 16 };

struct recent {
    uintptr_t pointer;
    uint64_t version;
    struct bounds bounds;
};

static THREAD_LOCAL void *own;

uint64_t objects_version(void) { return 1 + allocations_version() + variables_version(); }

/* The allocations of a graph take turns at their addresses, and the table has only the last. */
struct object object_of(const struct allocation *allocation) {
    return (struct object){
        allocation->start, allocation_end(allocation),
        allocation->kind == ALLOCATION_GRAPH ? OBJECT_UNBOUNDED : OBJECT_LIVE,
        .is_mapping = allocation->kind == ALLOCATION_VIRTUAL || allocation->kind == ALLOCATION_REGISTERED};
}

void object_find_zones(struct object *object) {
    object->has_front_zone = diagnosers_hold(object->start) && diagnosers_hold(object->start - 1);
    object->has_back_zone = diagnosers_hold(object->start) && diagnosers_hold(object->end);
}

bool objects_bounds_among(uintptr_t pointer, const struct object around[3], struct bounds *bounds) {
    const struct object *before = &around[0];
    const struct object *inside = &around[1];
    const struct object *after = &around[2];
    uintptr_t slack_end = before->is_mapping ? before->end : rounded_up(before->end, OBJECT_REACH);
    bool trails =
        before->kind && !inside->kind && pointer < (before->has_back_zone ? before->end + OBJECT_REACH : slack_end);
    bool leads = after->kind && !inside->kind && after->has_front_zone && after->start - pointer <= OBJECT_REACH;
    const struct object *owners[] = {trails || (before->kind && before->end == pointer) ? before : NULL,
                                     inside->kind ? inside : NULL,
                                     leads || (after->kind && after->start - pointer <= OBJECT_NEAR) ? after : NULL};
    *bounds = (struct bounds){OPEN_BOUND, -OPEN_BOUND};
    for (size_t i = 0; i < COUNT_OF(owners); i++) { /* NOLINT(bugprone-sizeof-expression) */
        if (!owners[i]) continue;
        struct bounds its = owners[i]->kind == OBJECT_LIVE
                                ? (struct bounds){(int64_t)owners[i]->start, (int64_t)owners[i]->end}
                                : OPEN_BOUNDS;
        if (its.low < bounds->low) bounds->low = its.low;
        if (its.high > bounds->high) bounds->high = its.high;
    }
    if (bounds_are_open(*bounds)) *bounds = OPEN_BOUNDS;
    return inside->kind || trails || leads;
}

/* For a variable `has_front_zone` says that nothing ends where it starts. */
struct bounds objects_variable_bounds(uintptr_t pointer, const struct object *variable) {
    bool may_be_an_end = pointer == variable->start && !variable->has_front_zone;
    return (struct bounds){may_be_an_end ? -OPEN_BOUND : (int64_t)variable->start, (int64_t)variable->end};
}

static struct object whole_object(bool is_found, const struct allocation *allocation) {
    if (!is_found) return (struct object){0};
    struct object object = object_of(allocation);
    struct allocation next;
    while (object.is_mapping && allocations_find(object.start - 1, &next) && object_of(&next).is_mapping)
        object.start = next.start;
    while (object.is_mapping && allocations_find(object.end, &next) && object_of(&next).is_mapping)
        object.end = allocation_end(&next);
    return object;
}

static bool live_bounds(uintptr_t pointer, struct bounds *bounds) {
    struct allocation found;
    struct object inside = whole_object(allocations_find(pointer, &found), &found);
    uintptr_t start = inside.kind ? inside.start : pointer;
    uintptr_t end = inside.kind ? inside.end : pointer;
    struct object around[3] = {{0}, inside, {0}};
    if (start == pointer)
        around[0] = whole_object(allocations_find_highest(start - OBJECT_REACH, start, &found), &found);
    if (end - pointer <= OBJECT_NEAR)
        around[2] = whole_object(allocations_find_lowest(end, end + OBJECT_REACH + 1, &found), &found);
    if (!inside.kind && around[0].kind) object_find_zones(&around[0]);
    if (!inside.kind && around[2].kind) object_find_zones(&around[2]);
    return objects_bounds_among(pointer, around, bounds);
}

COLD static struct bounds look_up(uintptr_t pointer, const struct gpu *gpu) {
    struct bounds bounds;
    struct variable variable;
    if (pointer == 0) return (struct bounds){0, 0};
    if (pointer < LEAST_ADDRESS || pointer >= (uintptr_t)OPEN_BOUND) return OPEN_BOUNDS;
    if (live_bounds(pointer, &bounds)) return bounds;
    if (variables_find(pointer, &variable)) {
        return objects_variable_bounds(pointer, &(struct object){variable.start, variable.start + variable.size,
                                                                 .has_front_zone = !variable.follows_another});
    }
    if (!diagnosers_hold(pointer) && allocation_calls_ask_driver(pointer, &(struct allocation){0})) return OPEN_BOUNDS;
    bool is_hosts = readable((const void *)(pointer & -sizeof pointer), sizeof pointer);
    bool is_dangling =
        is_hosts ? gpu && !gpu->reaches_host : allocations_find_freed(pointer, &(struct freed_allocation){0});
    return is_dangling ? (struct bounds){(int64_t)pointer, (int64_t)pointer} : OPEN_BOUNDS;
}

static bool find_piece(uintptr_t pointer, const struct moment *captured, struct piece *piece) {
    return captured ? captured->capture && pieces_find_as_of(pointer, *captured, piece) : pieces_find(pointer, piece);
}

/* Without room between two pieces, the start of one is also the end of the other. */
static bool piece_bounds(uintptr_t pointer, const struct moment *captured, struct bounds *bounds) {
    struct piece piece;
    struct piece before;
    uint64_t clock = captured ? captured->clock : UINT64_MAX;
    if (!find_piece(pointer, captured, &piece)) return false;
    bool is_an_end = pointer == piece.allocation.start && !piece.front && find_piece(pointer - 1, captured, &before) &&
                     allocation_end(&before.allocation) == pointer && !piece_was_freed_by(&before, clock);
    if (piece_was_freed_by(&piece, clock)) {
        *bounds = (struct bounds){(int64_t)pointer, (int64_t)pointer};
        return piece_holds(&piece, pointer) && !is_an_end;
    }
    *bounds = (struct bounds){(int64_t)(is_an_end ? &before : &piece)->allocation.start,
                              (int64_t)allocation_end(&piece.allocation)};
    return true;
}

struct bounds objects_bounds(uintptr_t pointer, const struct gpu *gpu, const struct moment *captured) {
    struct bounds bounds;
    if (pieces_exist() && piece_bounds(pointer, captured, &bounds)) return bounds;
    struct recent *recent = thread_memory(&own, RECENT * sizeof *recent, NULL);
    if (!recent) return look_up(pointer, gpu);
    recent += hash_mix(0, pointer) % RECENT;
    uint64_t version = objects_version();
    if (recent->pointer != pointer || recent->version != version)
        *recent = (struct recent){pointer, version, look_up(pointer, gpu)};
    return recent->bounds;
}
