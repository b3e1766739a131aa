/* Where the program's handles were created and destroyed, for the explanations of failed calls. The table has a fixed
 * size and a lock of its own, calls no CUDA function, and is empty in a forked child. */
#pragma once

#include <pthread.h>

#include "state/allocations.h"

/* Those up to HANDLE_MODULE end with their context. */
enum handle_kind {
    HANDLE_EVENT,
    HANDLE_STREAM,
    HANDLE_ARRAY,
    HANDLE_MIPMAP,
    HANDLE_TEXTURE,
    HANDLE_SURFACE,
    HANDLE_MODULE,
    HANDLE_LIBRARY,
    HANDLE_KERNEL,
    HANDLE_GRAPH,
    HANDLE_SUBGRAPH, /* a graph that may be part of another, and so can end unseen */
    HANDLE_EXECUTABLE,
    HANDLE_POOL,
    HANDLE_PHYSICAL,
    HANDLE_RESERVATION, /* of addresses, by its start */
    HANDLE_CONTEXT,     /* only once it has ended */
    HANDLE_KINDS,
};

struct handle_record {
    uint64_t value;
    uint64_t serial; /* counts up from 1 */
    enum handle_kind kind;
    uint32_t flags; /* of an event or an executable graph; the ways to share a pool or physical memory */
    uint64_t size;  /* of physical memory or a reservation; a pool's limit; a mipmap's levels */
    /* A kernel's module or library; an executable graph's source, until another updates it; a pool's GPU; where a
     * library's image lay. Else 0. */
    uint64_t parent;
    const struct context *owner;
    pthread_t thread;
    const char *created_by;
    struct site created;
    struct release destroyed; /* its call is null while the handle lives */
};

/* It gives the record its serial. One that finds no room pushes out a destroyed one, or else the oldest. */
void handles_add(struct handle_record record);

/* Call it before the real call, which lets another thread get the same handle. Returns the record as it was. */
struct handle_record handles_destroy(enum handle_kind kind, uint64_t value, struct release release);

/* Puts back a record that this or handles_find gave, unless a newer one has its place. */
void handles_restore(const struct handle_record *record);

void handles_forget(enum handle_kind kind, uint64_t value);

void handles_end_with(const struct context *context, struct release release);

/* The last handle with this value. It is of another kind where the two are pointers, and the program mixes them up. */
bool handles_find(enum handle_kind kind, uint64_t value, struct handle_record *found);

/* Only one of this kind that is alive, which the driver can be asked about. */
bool handles_find_live(enum handle_kind kind, uint64_t value, struct handle_record *found);

/* The newest of the kind that passes the test, which must not use the table. */
typedef bool handle_test(const struct handle_record *record, const void *data);
bool handles_search(enum handle_kind kind, handle_test *test, const void *data, struct handle_record *found);

/* Whether every live handle of the kind has its record. */
bool handles_are_complete(enum handle_kind kind);
