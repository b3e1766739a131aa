/* The pieces that pools cut out of their segments, such as a framework's tensors. A segment is an allocation in
 * state/allocations.h. The table has a lock of its own and calls no CUDA function. Never change it under the lock.
 *
 * A graph uses the memory of a piece at each launch, long after the pool has taken it back and given it out again. So
 * in a segment that a capture has used, a piece means something only to the launches of its own capture. */
#pragma once

#include "stack/known_libraries.h"
#include "state/allocations.h"
#include "state/captures.h"

struct piece {
    struct allocation allocation;
    struct release release; /* its clock is 0 while the piece lives */
    struct moment born;     /* it has a capture only if the piece's own stream was in that */
    void *stream;           /* resolved, in whose order the pool reuses it; null if that is not known */
    uint16_t front, back;   /* the bytes around it that hold nothing while it lives */
    bool is_replayed;       /* its segment is one that a capture has used */
};

static inline uintptr_t piece_first(const struct piece *piece) { return piece->allocation.start - piece->front; }
static inline uintptr_t piece_end(const struct piece *piece) {
    return allocation_end(&piece->allocation) + piece->back;
}
static inline bool piece_holds(const struct piece *piece, uintptr_t address) {
    return address - piece->allocation.start < piece->allocation.size;
}
static inline bool piece_was_freed_by(const struct piece *piece, uint64_t clock) {
    return piece->release.clock && piece->release.clock < clock;
}

/* Says that a pool's module is not to be reported as unseen: we see its pieces, or it is switched off. */
void pieces_account_for(enum library library);
bool pieces_are_accounted_for(enum library library);

/* The code of a pool's function through which all of its pieces come. What it allocates is a segment. */
void pieces_add_allocator(uintptr_t start, size_t size);
bool pieces_is_allocator(const struct raw_stack *stack);

/* `piece` has the start, the size, the site, the kind, the stream and the room around it. It takes the place of any
 * that it overlaps. With `borrows_front`, that room is the end of the piece before, and so is left out where a segment
 * has none. Returns the clock of its birth, or 0 if it is not kept. */
uint64_t pieces_add(struct piece piece, bool borrows_front);

/* Frees the live one that starts there. Unless `born` is 0, it must be that one. */
void pieces_free(uintptr_t start, uint64_t born, struct site site, const char *call);

/* Drops those that have a byte in the range, or that end with the context. */
void pieces_forget(uintptr_t start, uintptr_t end);
void pieces_forget_owned(const struct context *owner);

/* Whether there ever was one. */
bool pieces_exist(void);

/* Grows with each change. */
uint64_t pieces_version(void);

/* The piece, live or freed, that was the last to have this address in it or in its room. These two are safe in the
 * handler of a fault. The first is for work that is about to run, and the second for work from that moment. */
bool pieces_find(uintptr_t address, struct piece *found);
bool pieces_find_as_of(uintptr_t address, struct moment moment, struct piece *found);

/* The first piece to be born after that moment, in the same capture or in none, that has held the address itself. */
bool pieces_find_next(uintptr_t address, struct moment moment, struct piece *found);

/* Whether a piece of this stream that overlaps the given one, with their room, was freed after that time. */
bool pieces_were_freed_there(const struct piece *piece, const void *stream, uint64_t clock);

/* Shows it each live piece that pieces_find can give, in order. It must not use the table. */
void pieces_visit(allocation_visitor *visit, void *data);

/* Shows it what a check keeps for the live piece that holds the address, if anything. It must not use the table. */
void pieces_visit_watch(uintptr_t address, void (*visit)(void *watch, void *data), void *data);
