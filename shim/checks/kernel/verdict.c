#include "checks/kernel/verdict.h"

#include <stdio.h>

#include "checks/kernel/objects.h"
#include "checks/kernel/variables.h"
#include "diagnose/diagnosers.h"
#include "process/readable.h"
#include "state/allocation_calls.h"

/* The allocation that was at this address when the kernel was launched, or has come there since. */
static bool find_at_launch(const struct verdict *verdict, int64_t address, struct allocation *found) {
    return allocations_find_as_of((uintptr_t)address, verdict->launch->clock, found);
}

static bool is_in_an_object(const struct verdict *verdict) {
    struct allocation found;
    struct variable variable;
    int64_t last = verdict->address + verdict->size - 1;
    if (find_at_launch(verdict, verdict->address, &found)) return find_at_launch(verdict, last, &found);
    return variables_find((uintptr_t)verdict->address, &variable) && variables_find((uintptr_t)last, &variable);
}

static void measure(struct verdict *verdict) {
    const struct violation *violation = verdict->violation;
    verdict->size = verdict->site->size ? verdict->site->size : violation->span;
    verdict->is_before = violation->first < violation->bounds.low;
    bool is_first = verdict->is_before || violation->bounds.low == violation->bounds.high;
    verdict->address = (int64_t)((uint64_t)violation->first + (is_first ? 0 : violation->span - verdict->size));
    verdict->distance = verdict->is_before
                            ? (uint64_t)violation->bounds.low - (uint64_t)verdict->address
                            : (uint64_t)verdict->address + verdict->size - (uint64_t)violation->bounds.high;
    verdict->object_size = (uint64_t)violation->bounds.high - (uint64_t)violation->bounds.low;
    enum ptx_space space = verdict->site->space;
    if (space == SPACE_GENERIC)
        space = violation->flags == LOW_IS_SHARED  ? SPACE_SHARED
                : violation->flags == LOW_IS_LOCAL ? SPACE_LOCAL
                                                   : SPACE_GLOBAL;
    verdict->space = space == SPACE_CONST ? SPACE_GLOBAL : space;
}

static void set_name(struct verdict *verdict, const char *name) {
    snprintf(verdict->name, sizeof verdict->name, "%s", name);
}

/* Where the pointer can come from several arrays, the size tells which it was, unless two share it. */
static enum verdict_kind judge_array(struct verdict *verdict) {
    const struct rewritten *rewritten = &verdict->twin->rewritten;
    const struct named_size *only = NULL;
    size_t matches = 0;
    for (size_t i = 0; verdict->space == SPACE_SHARED && i < rewritten->shared_array_count; i++) {
        const struct named_size *array = &rewritten->shared_arrays[i];
        bool matches_size = (array->size ? array->size : verdict->launch->shape.shared_bytes) == verdict->object_size;
        if (verdict->site->variable ? strcmp(verdict->site->variable, array->name) != 0 : !matches_size) continue;
        only = array;
        matches++;
    }
    if (matches == 1) set_name(verdict, only->name);
    verdict->object = matches == 1 && !only->size ? IN_DYNAMIC_SHARED : IN_ARRAY;
    verdict->may_fault = true;
    return verdict->site->is_guess ? VERDICT_UNTRACED : VERDICT_OVERRUN;
}

/* A node's arguments got their bounds as of its capture, and the pointers that it loads as of its launch. */
static bool find_piece(const struct verdict *verdict, int64_t address, bool is_loaded, struct piece *piece,
                       bool *was_freed) {
    const struct checked_launch *launch = verdict->launch;
    struct moment moment =
        launch->captured.capture && !is_loaded ? launch->captured : (struct moment){launch->clock, 0};
    if (!pieces_find_as_of((uintptr_t)address, moment, piece) || !piece_holds(piece, (uintptr_t)address)) return false;
    *was_freed = piece_was_freed_by(piece, moment.clock);
    return true;
}

static bool judge_freed_piece(struct verdict *verdict) {
    struct piece piece;
    bool was_freed;
    if (!find_piece(verdict, verdict->violation->bounds.low, false, &piece, &was_freed) || !was_freed) return false;
    bool is_inside = piece_holds(&piece, (uintptr_t)verdict->address);
    verdict->allocation = pointer_into_freed(is_inside ? (uintptr_t)verdict->address : piece.allocation.start,
                                             &(struct freed_allocation){piece.allocation, piece.release, 0});
    verdict->object_size = piece.allocation.size;
    verdict->kind = is_inside || !verdict->site->is_guess ? VERDICT_AFTER_FREE : VERDICT_UNTRACED;
    return true;
}

static bool find_crossed_piece(const struct verdict *verdict, bool is_loaded, struct piece *piece) {
    struct bounds bounds = verdict->violation->bounds;
    bool was_freed;
    return find_piece(verdict, verdict->is_before ? bounds.low : bounds.high - 1, is_loaded, piece, &was_freed) &&
           !was_freed &&
           (verdict->is_before ? (int64_t)piece->allocation.start == bounds.low
                               : (int64_t)allocation_end(&piece->allocation) == bounds.high);
}

static bool judge_piece(struct verdict *verdict) {
    struct piece piece;
    struct piece other;
    bool was_freed;
    if (!find_crossed_piece(verdict, false, &piece) && !find_crossed_piece(verdict, true, &piece)) return false;
    uintptr_t farthest = (uintptr_t)verdict->address + (verdict->is_before ? 0 : verdict->size - 1);
    verdict->allocation = (struct pointer){piece.allocation.start, POINTER_LIVE, .allocation = piece.allocation};
    verdict->object_size = piece.allocation.size;
    if (verdict->distance >= verdict->size && find_piece(verdict, verdict->address, false, &other, &was_freed) &&
        !was_freed)
        verdict->other = (struct pointer){(uintptr_t)verdict->address, POINTER_LIVE, .allocation = other.allocation};
    bool is_guess = verdict->site->is_guess || checked_launch_guessed(verdict->launch, verdict->violation->bounds);
    bool is_in_room = farthest >= piece_first(&piece) && farthest < piece_end(&piece);
    verdict->kind = !is_guess || is_in_room ? VERDICT_OVERRUN : verdict->may_fault ? VERDICT_STRAY : VERDICT_UNTRACED;
    return true;
}

/* The driver can have given the freed addresses to memory that we do not track. */
static enum verdict_kind judge_dangling(struct verdict *verdict, bool heap_is_known, bool has_faulted) {
    uintptr_t pointer = (uintptr_t)verdict->violation->bounds.low;
    uintptr_t address = (uintptr_t)verdict->address;
    struct freed_allocation freed;
    if (judge_freed_piece(verdict)) return verdict->kind;
    if (is_in_an_object(verdict)) return VERDICT_UNTRACED;
    if (!allocations_find_freed_before(pointer, verdict->launch->clock, &freed)) {
        verdict->object = IN_HEAP;
        bool is_of_heap = heap_is_known && verdict->twin->rewritten.uses_table && pointer >= NULL_PAGE_END &&
                          !readable((const void *)(pointer & -sizeof pointer), sizeof pointer);
        return is_of_heap && !verdict->site->is_guess ? VERDICT_AFTER_FREE : VERDICT_STRAY;
    }
    if (!has_faulted && !diagnosers_hold(address) && allocation_calls_ask_driver(address, &(struct allocation){0}))
        return VERDICT_UNTRACED;
    bool is_inside = address - freed.allocation.start < freed.allocation.size;
    verdict->allocation = pointer_into_freed(is_inside ? address : freed.allocation.start, &freed);
    verdict->object_size = freed.allocation.size;
    bool is_surely_gone = freed.allocation.kind != ALLOCATION_REGISTERED || has_faulted;
    return is_surely_gone && (is_inside || !verdict->site->is_guess) ? VERDICT_AFTER_FREE : VERDICT_STRAY;
}

/* Finds the object that has the edge which the access crossed. */
static bool find_object(struct verdict *verdict, bool heap_is_known) {
    struct bounds bounds = verdict->violation->bounds;
    int64_t edge = verdict->is_before ? bounds.low : bounds.high - 1;
    struct allocation *allocation = &verdict->allocation.allocation;
    struct variable variable;
    const char *name = verdict->site->variable;
    if (name || variables_find((uintptr_t)edge, &variable)) {
        verdict->object = IN_VARIABLE;
        set_name(verdict, name ? name : variable.symbol);
        if (!name) verdict->object_size = variable.size;
        return true;
    }
    if (!find_at_launch(verdict, edge, allocation)) {
        verdict->object = IN_HEAP;
        return heap_is_known;
    }
    verdict->allocation.address = allocation->start;
    verdict->allocation.state = POINTER_LIVE;
    verdict->object_size = allocation->size;
    return (int64_t)(verdict->is_before ? allocation->start : allocation_end(allocation) - 1) == edge;
}

/* A kernel that still runs can load a pointer to what was allocated in the place of an object of its table. */
static bool table_can_be_stale(const struct verdict *verdict) {
    struct allocation now;
    const struct allocation *then = &verdict->allocation.allocation;
    return verdict->twin->rewritten.uses_table && verdict->object == IN_ALLOCATION &&
           allocations_find((uintptr_t)verdict->address, &now) && now.start < allocation_end(then) &&
           then->start < allocation_end(&now) && (now.start != then->start || now.size != then->size);
}

/* The driver keeps each page for one kind of allocation, so nothing that it does not know lies there. */
static bool is_free_beside(const struct allocation *allocation, uintptr_t address) {
    bool is_on_its_page = address >> TABLE_PAGE_BITS >= allocation->start >> TABLE_PAGE_BITS &&
                          address >> TABLE_PAGE_BITS <= (allocation_end(allocation) - 1) >> TABLE_PAGE_BITS;
    return is_on_its_page && !allocation->on_host &&
           (diagnosers_hold(address) || !allocation_calls_ask_driver(address, &(struct allocation){0}));
}

static enum verdict_kind judge_global(struct verdict *verdict, bool heap_is_known, bool has_faulted) {
    if (judge_piece(verdict)) return verdict->kind;
    if (!find_object(verdict, heap_is_known)) return is_in_an_object(verdict) ? VERDICT_UNTRACED : VERDICT_STRAY;
    if (table_can_be_stale(verdict)) return VERDICT_UNTRACED;
    const struct allocation *allocation = &verdict->allocation.allocation;
    bool is_mapping = verdict->object == IN_ALLOCATION && object_of(allocation).is_mapping;
    bool is_guess =
        verdict->site->is_guess || is_mapping || checked_launch_guessed(verdict->launch, verdict->violation->bounds);
    bool lies_in_another = verdict->distance >= verdict->size && is_in_an_object(verdict);
    if (lies_in_another && find_at_launch(verdict, verdict->address, &verdict->other.allocation))
        verdict->other =
            (struct pointer){(uintptr_t)verdict->address, POINTER_LIVE, .allocation = verdict->other.allocation};
    if (!is_guess) return (uint64_t)verdict->address < NULL_PAGE_END ? VERDICT_STRAY : VERDICT_OVERRUN;
    if (is_in_an_object(verdict)) return VERDICT_UNTRACED;
    uintptr_t farthest = (uintptr_t)verdict->address + (verdict->is_before ? 0 : verdict->size - 1);
    bool is_allocated = verdict->object == IN_ALLOCATION && !is_mapping;
    if (is_allocated && !has_faulted && is_free_beside(allocation, farthest)) return VERDICT_OVERRUN;
    bool is_in_slack =
        is_allocated && !verdict->is_before && farthest < rounded_up(allocation_end(allocation), OBJECT_REACH);
    return is_in_slack || (verdict->distance <= OBJECT_REACH && diagnosers_hold(farthest)) ? VERDICT_OVERRUN
                                                                                           : VERDICT_STRAY;
}

void verdict_reach(struct verdict *verdict, bool heap_is_known, bool has_faulted) {
    measure(verdict);
    struct bounds bounds = verdict->violation->bounds;
    bool is_global = verdict->space == SPACE_GLOBAL;
    verdict->may_fault = is_global && (verdict->distance > FAR_DISTANCE ||
                                       (!is_in_an_object(verdict) && !diagnosers_hold((uintptr_t)verdict->address)));
    verdict->kind = verdict->site->is_aligned_down && verdict->distance < verdict->size ? VERDICT_HARMLESS
                    : !is_global                                                        ? judge_array(verdict)
                    : bounds.low == bounds.high ? judge_dangling(verdict, heap_is_known, has_faulted)
                    : bounds_are_open(bounds)   ? VERDICT_STRAY
                                                : judge_global(verdict, heap_is_known, has_faulted);
}
