/* The footprint of a launch: the bytes of global memory that its rewritten kernel read and wrote. The kernel enters
 * them in a table on the GPU, which is fetched only if it is needed. A large launch enters a sample of its lines, so a
 * byte in the table was surely touched, and one that is missing may have been. Never call these under the lock. */
#pragma once

#include "state/streams.h"

enum touch {
    TOUCH_READ,
    TOUCH_WRITE,
    TOUCH_ATOMIC,
    TOUCH_POLL,   /* it looks at a flag, and may wait for that */
    TOUCH_SIGNAL, /* it sets a flag */
    TOUCH_HOLD,   /* a kernel that was not rewritten has the address */
    TOUCH_KINDS
};

enum { LINE_BYTES = 64, CELL_TOUCH = 3, CELL_IS_EARLY = 4, CELL_SITE_SHIFT = 48 };

/* What one kind of touch did to one line; footprint.ptx has the same layout. The key holds the line's address, the
 * touch plus 1, whether that came before the kernel waited for the one ahead of it, and one of the sites that did it.
 * The table's first cell is no line's: its key says that lines were left out. */
struct cell {
    uint64_t key, bytes;
};

static inline uintptr_t cell_line(const struct cell *cell) {
    return cell->key & ((UINT64_C(1) << CELL_SITE_SHIFT) - LINE_BYTES);
}
static inline enum touch cell_touch(const struct cell *cell) { return (cell->key & CELL_TOUCH) - 1; }

/* Where a kernel can touch memory in one way, by its code and its arguments. */
struct reach {
    uintptr_t start, end; /* 0 and UINTPTR_MAX if it can be anywhere */
    enum touch touch;
    bool is_sampled;
    bool is_observed; /* the kernel uses what an atomic gives back */
};

enum kernel_habit {
    HABIT_FENCES = 1,
    HABIT_FENCES_SYSTEM = 2,
    HABIT_AWAITS_PREDECESSOR = 4,
    HABIT_RELEASES_SUCCESSOR = 8,
    HABIT_FOLLOWS_DATA = 16, /* launches with equal arguments can touch other bytes */
};

/* The line of a rewritten kernel's site and the size of its accesses, if those are known. It runs inside lock_run. */
typedef struct kernel_location site_locator(uint32_t twin, uint32_t site, uint32_t *size);

struct footprint {
    struct footprint *next; /* of the same graph launch */
    void *node;             /* of that graph */
    uint32_t twin;
    site_locator *locate;
    unsigned habits;

    uint64_t table; /* its address on the GPU, or 0 */
    uint32_t capacity, salt;
    struct slab *slab;

    /* Set by footprint_fetch. The cells are in the order of their lines. */
    struct cell *cells;
    size_t cell_count;
    bool is_fetched, has_gaps;

    size_t reach_count;
    struct reach reaches[];
};

/* Call the first as a check starts, and the second inside own_calls_enter, while the context has no work. That returns
 * a code. */
void footprint_start(void);
int footprint_set_up(struct context *context);

/* Null if memory ran out. All footprints that exist at one time have the same salt, and so sample the same lines. */
struct footprint *footprint_new(size_t reach_count);

/* Gives it an empty table, in the order of the stream, which the program's call in progress names. `capacity` is a
 * power of two. A table that `is_lavish` is not given while memory is short. */
bool footprint_reserve(struct footprint *footprint, struct stream *stream, uint32_t capacity, bool is_lavish);

/* How many footprints should go, so that later launches find room for their tables. It says so once. */
size_t footprint_take_excess(void);

/* Call it once the launch has finished. False if the table cannot be read now. */
bool footprint_fetch(struct footprint *footprint, double seconds);

/* Whether it never will be. */
bool footprint_is_lost(const struct footprint *footprint);

/* `end` is the point after its launch. It takes null. */
void footprint_free(struct footprint *footprint, struct point end);

/* These follow the notices of the same names. */
void footprint_note_new_stream(struct stream *stream);
/* The GPU memory that the context's footprints take, and its return to the driver. For that the context must have no
 * work, and none may be in the making. Those that have not been fetched are lost. Returns whether there was any. */
size_t footprint_bytes(const struct context *context);
bool footprint_give_up(const struct context *context);

void footprint_end_with(const struct context *context);
