/* Which object a pointer belongs to. One that lies just outside an object is legal until it is used, so it belongs to
 * that object too, and where it can belong to two it gets the bounds of both. Never call these under the lock. */
#pragma once

#include "checks/kernel/device_abi.h"
#include "state/pieces.h"

/* How far outside a pointer can lie if red zones keep other objects away, and how far before the start if not. */
enum { OBJECT_REACH = 512, OBJECT_NEAR = 64 };

/* Below this lie a null pointer and its members. */
enum { NULL_PAGE_END = 4096 };

enum object_kind { OBJECT_NONE, OBJECT_LIVE, OBJECT_UNBOUNDED, OBJECT_VARIABLE, OBJECT_FREED };

struct object {
    uintptr_t start, end;
    enum object_kind kind;
    bool is_mapping; /* it is one with the mappings that it touches */
    bool has_front_zone, has_back_zone;
};

/* The zones are left for object_find_zones, which takes another lock than the table of allocations. */
struct object object_of(const struct allocation *allocation);
void object_find_zones(struct object *object);

/* The bounds for a pointer among the live objects around it, each of which can be of no kind. False if none owns it. */
bool objects_bounds_among(uintptr_t pointer, const struct object around[3], struct bounds *bounds);

struct bounds objects_variable_bounds(uintptr_t pointer, const struct object *variable);

/* The bounds for a word of a launch's arguments. They are empty for a pointer that the kernel must not follow.
 * `captured` is null for a launch that is about to be made, and else is that of a graph's node. */
struct bounds objects_bounds(uintptr_t pointer, const struct gpu *gpu, const struct moment *captured);

static inline bool bounds_are_open(struct bounds bounds) { return bounds.high == OPEN_BOUND; }

/* Grows whenever the bounds of any pointer can have changed, but for those that pieces give. */
uint64_t objects_version(void);
