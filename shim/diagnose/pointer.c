#include "diagnose/pointer.h"

#include <stdlib.h>

#include "diagnose/diagnosers.h"
#include "diagnose/memory_kinds.h"
#include "process/lock.h"
#include "process/module.h"
#include "process/readable.h"
#include "stack/symbolize.h"
#include "state/allocation_calls.h"
#include "state/pieces.h"
#include "util/mappings.h"

enum { FIRST_PAGE_END = 4096 };

struct pointer pointer_in_table(uintptr_t address) {
    struct pointer pointer = {.address = address};
    if (address < FIRST_PAGE_END) pointer.state = POINTER_NULL;
    if (allocations_find(address, &pointer.allocation)) pointer.state = POINTER_LIVE;
    return pointer;
}

struct pointer pointer_look_up(uintptr_t address) {
    struct pointer pointer = pointer_in_table(address);
    if (pointer.state == POINTER_UNKNOWN && !diagnosers_hold(address) &&
        allocation_calls_ask_driver(address, &pointer.allocation)) {
        pointer.state = POINTER_LIVE;
        pointer.allocation.kind = ALLOCATION_OTHER;
    }
    return pointer;
}

void pointer_narrow(struct pointer *pointer, uint64_t clock) {
    struct piece piece;
    if (pointer->state != POINTER_LIVE || !(pointer->allocation.pooled & POOLED_HAS_PIECES)) return;
    if (!pieces_find_as_of(pointer->address, (struct moment){clock, 0}, &piece) ||
        !piece_holds(&piece, pointer->address))
        return;
    pointer->allocation = piece.allocation;
    pointer->release = piece.release;
    if (piece_was_freed_by(&piece, clock)) pointer->state = POINTER_FREED;
}

struct search {
    const struct allocation *allocation;
    bool is_pools;
};

/* In a build of PyTorch without symbols, only the allocator's module can be told. */
static void search_for_pool(void *data) {
    enum { FRAMES_SEARCHED = 16 };
    struct search *search = data;
    struct stack stack = stack_symbolize(search->allocation->allocated.native, FRAMES_SEARCHED);
    for (const struct frame *frame = stack.frames; frame < stack.frames + stack.count; frame++) {
        search->is_pools |= frame->function ? library_makes_segments(frame->function)
                                            : library_file_is(LIBRARY_ID_PYTORCH_MACROS, frame->module) &&
                                                  search->allocation->kind != ALLOCATION_STREAM_ORDERED &&
                                                  !glob_matches("1", getenv(PYTORCH_UNCACHED));
    }
}

bool allocation_is_pools(const struct allocation *allocation) {
    struct search search = {allocation, allocation->pooled};
    if (!search.is_pools && !allocation_is_piece(allocation)) lock_run(search_for_pool, &search);
    return search.is_pools;
}

/* The driver maps pinned and managed memory from devices, and leaves it mapped when a small allocation is freed. */
static bool find_host_place(uintptr_t address, enum host_place *place) {
    struct mapping mapping;
    if (!readable((const void *)(address & ~(uintptr_t)7), 8) || !mapping_at(address, &mapping)) return false;
    struct module module;
    *place = !mapping.is_writable                   ? HOST_CONSTANT
             : strcmp(mapping.name, "[heap]") == 0  ? HOST_HEAP
             : strcmp(mapping.name, "[stack]") == 0 ? HOST_STACK
             : module_at(address, &module)          ? HOST_MODULE
                                                    : HOST_ELSEWHERE;
    bool is_ordinary = !starts_with(mapping.name, "/dev/") || starts_with(mapping.name, "/dev/shm/");
    free(mapping.name);
    return is_ordinary;
}

void pointer_look_closer(struct pointer *pointer) {
    struct freed_allocation freed;
    if (pointer->state != POINTER_UNKNOWN) return;
    if (find_host_place(pointer->address, &pointer->place)) {
        pointer->state = POINTER_HOST;
    } else if (allocations_find_freed(pointer->address, &freed)) {
        *pointer = pointer_into_freed(pointer->address, &freed);
    }
}

bool pointer_holds_allocation(const struct pointer *pointer) {
    const uintptr_t *variable = (const uintptr_t *)pointer->address;
    if (pointer->state != POINTER_HOST || pointer->address % sizeof *variable) return false;
    struct allocation allocation;
    return readable(variable, sizeof *variable) && allocations_find(*variable, &allocation) &&
           allocation.start == *variable;
}

const char *pointer_variable_advice(const struct pointer *pointer) {
    if (pointer->state != POINTER_HOST || pointer->place != HOST_MODULE) return "";
    return "; if it is a __device__ or __constant__ variable, get its address with cudaGetSymbolAddress";
}

struct phrase pointer_memory(const struct pointer *pointer) {
    static const char places[][24] = {
        [HOST_HEAP] = " (on the heap)",
        [HOST_STACK] = " (on the stack)",
        [HOST_MODULE] = " (a global variable)",
        [HOST_CONSTANT] = " (read-only)",
        [HOST_ELSEWHERE] = "",
    };
    if (pointer->state == POINTER_HOST) return phrase("host memory%s", places[pointer->place]);
    if ((pointer->allocation.kind == ALLOCATION_OTHER || allocation_is_piece(&pointer->allocation)) &&
        !pointer->allocation.on_host)
        return phrase("device memory");
    return phrase("%s", memory_kinds[pointer->allocation.kind].words);
}

struct phrase pointer_offset(const struct pointer *pointer) {
    uint64_t offset = pointer->address - pointer->allocation.start;
    return offset ? phrase("%s into", phrase_of_size(offset).chars) : phrase("the start of");
}

struct phrase pointer_freed_text(const struct pointer *pointer) {
    return phrase("%s an allocation that was already freed, %s", pointer_offset(pointer).chars,
                  phrase_of_release(&pointer->release).chars);
}
