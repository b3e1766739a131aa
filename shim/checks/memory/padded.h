/* The allocations that hold more memory than the program asked for, so that the driver does not know their true bounds.
 * A freed one stays here for as long as its memory is held. The table has a lock of its own, and calls no CUDA. */
#pragma once

#include <sys/queue.h>

#include "blame/suspects.h"
#include "checks/memory/kernel_abi.h"
#include "state/pieces.h"

#define SOME_ALLOCATIONS "overruns of some allocations"

/* Textures need the 512 bytes of alignment that the driver gives. */
enum { ZONE_BYTES = 512 };

/* For the driver, in place of an address in a zone or in quarantine: one of which it knows as little as it should. */
enum { NOWHERE = 8 };

enum part { PART_FRONT, PART_INSIDE, PART_BACK, PART_COUNT };

enum unfilled {
    UNFILLED_FRESH = 1,
    UNFILLED_ZONES = 2,
    UNFILLED_FREED = 4,
    UNFILLED_FOR_LONG = 8, /* the program runs meanwhile, and can load a library that writes unseen */
};

/* A piece has one too, while its zones are in the table of zones or being reported. That is not in the table here. */
struct padded {
    struct allocation allocation;     /* as the program sees it */
    struct span held;                 /* what the driver allocated, or what is mapped */
    void *pool;                       /* from which that is, or null */
    uint16_t front_bytes, back_bytes; /* of its zones; its alignment can leave more of `held` on either side */
    bool is_listed;                   /* in the table here */
    bool is_guarded;
    bool is_exported;
    bool is_freed;
    struct release release;
    const struct stream *freed_on; /* if in that stream's order; else null */
    uint64_t pitch, width;         /* of a pitched allocation; else 0 */

    /* Of a piece. */
    uint64_t capture;          /* in which it was born, or 0 */
    struct work_range exposed; /* the work of one stream that its zones can have met */

    /* The rest is under zone_table_lock; see zone_table.h. */
    struct context *context;
    struct zone_table *table; /* that context's; null once the allocation is no longer watched */
    uint32_t pair, pairs;     /* of slots: the one for its zones, and how many it has in all */
    uint32_t costly_bytes;    /* what its zones take besides a front page, unless that is little */
    bool has_front_page;      /* its front zone takes a page of its own */
    bool awaits_fill, awaits_free, is_parting;
    uint8_t unfilled; /* of enum unfilled; see fills.h */
    LIST_ENTRY(padded) unfilled_link;
    struct padded *next_pending, *next_freed;
    struct span damage[PART_COUNT]; /* from the first changed byte to the last, while it is being reported */
};

static inline struct span padded_part(const struct padded *padded, enum part part) {
    uintptr_t start = padded->allocation.start;
    uintptr_t end = allocation_end(&padded->allocation);
    return part == PART_FRONT  ? (struct span){start - padded->front_bytes, start}
           : part == PART_BACK ? (struct span){end, end + padded->back_bytes}
                               : (struct span){start, end};
}

static inline struct padded padded_of_piece(const struct piece *piece) {
    return (struct padded){piece->allocation,           {piece_first(piece), piece_end(piece)},
                           .front_bytes = piece->front, .back_bytes = piece->back,
                           .release = piece->release,   .capture = piece->born.capture};
}

/* The red zone after an allocation of this size. */
size_t padded_back_bytes(size_t size);

/* The memory that the driver takes for an allocation of that kind, if it has this size. */
size_t padded_bytes_taken(const struct allocation *allocation, size_t size);

/* What a program can count on for an allocation of this size and kind. */
size_t padded_alignment(const struct allocation *allocation);

/* False if memory ran out. */
bool padded_add(struct padded *padded);
void padded_remove(struct padded *padded);

/* What the program may know of an address in held memory. */
struct padded_view {
    struct allocation allocation;
    struct span held;
    bool is_guarded;
    bool is_exported;
    bool is_hidden; /* the address lies in a zone, or the allocation is freed */
};

/* False if no allocation holds memory there. */
bool padded_find(uintptr_t address, struct padded_view *view);

/* Marks the live allocation that starts there as freed, and returns it; else null. */
struct padded *padded_claim(uintptr_t start);
void padded_unclaim(struct padded *padded);

void padded_note_export(uintptr_t address);

/* The bytes of that GPU that zones, guards and the quarantine take. */
uint64_t padded_overhead(int gpu);
