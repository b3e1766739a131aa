/* What an address points at. */
#pragma once

#include "diagnose/phrase.h"

enum pointer_state {
    POINTER_UNKNOWN,
    POINTER_NULL, /* or a small offset from it */
    POINTER_LIVE,
    POINTER_FREED,
    POINTER_HOST, /* ordinary memory, which CUDA neither allocated nor registered */
};

enum host_place { HOST_HEAP, HOST_STACK, HOST_MODULE, HOST_CONSTANT, HOST_ELSEWHERE };

struct pointer {
    uintptr_t address;
    enum pointer_state state;
    struct allocation allocation; /* if live or freed */
    struct release release;
    enum host_place place;
};

/* Null, live or unknown, by the table alone. */
struct pointer pointer_in_table(uintptr_t address);

/* The same, with the driver's word on what the table lacks. Never call it under the lock. */
struct pointer pointer_look_up(uintptr_t address);

static inline struct pointer pointer_into_freed(uintptr_t address, const struct freed_allocation *freed) {
    return (struct pointer){address, POINTER_FREED, freed->allocation, freed->release, HOST_ELSEWHERE};
}

/* Makes a live one in a segment point into the piece that was there at this time of history_clock, if that is known. */
void pointer_narrow(struct pointer *pointer, uint64_t clock);

/* Whether a pool has made the allocation for many callers, so that its line is not that of the memory's user. */
bool allocation_is_pools(const struct allocation *allocation);

/* Finds out whether an unknown one is freed, or the host's. It reads the kernel's list of mappings, which is slow. */
void pointer_look_closer(struct pointer *pointer);

static inline bool pointer_is_on_gpu(const struct pointer *pointer) {
    return pointer->state == POINTER_LIVE && !pointer->allocation.on_host;
}

/* Whether it is the address of a host variable that holds an allocation's address, as after a needless &. */
bool pointer_holds_allocation(const struct pointer *pointer);

/* To end a hint with, for what could be the host's stand-in for a device variable. Else empty. */
const char *pointer_variable_advice(const struct pointer *pointer);

/* "host memory (on the stack)" or "pinned host memory", for one that is neither null nor unknown. */
struct phrase pointer_memory(const struct pointer *pointer);

/* "the start of an allocation that was already freed, by cudaFree at main (add.cu:31)" */
struct phrase pointer_freed_text(const struct pointer *pointer);

/* "the start of" or "32 bytes into", for one in an allocation. */
struct phrase pointer_offset(const struct pointer *pointer);
