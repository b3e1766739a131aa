/* What a rewritten kernel and the host share. The files of PTX have the same offsets. */
#pragma once

#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

/* The addresses of an object, which are compared with their signs. Empty ones are those of a pointer to nothing, and
 * have its value. */
struct bounds {
    int64_t low, high;
};

#define OPEN_BOUND (INT64_C(1) << 62)
#define OPEN_BOUNDS ((struct bounds){-OPEN_BOUND, OPEN_BOUND})

enum { RATES_MAX = 20, ENTRIES_MAX = (1 << 12) - 1 };

/* Which accesses go into the launch's footprint. A rate's low bits say how many entries a thread may make in loops. */
struct sampling {
    uint64_t cells;
    uint32_t last_cell, salt;
    uint32_t rates[RATES_MAX]; /* the first is for all classes that have none of their own */
    uint32_t
        blocks[RATES_MAX]; /* for reads with a rate of their own: only the blocks whose hash is at most this enter */
};

/* A shadow has a byte for each word of its object, whose low bits are set for the bytes that nothing wrote. */
enum { SHADOW_SCALE = 4, SHADOW_UNWRITTEN = 0x0f, SHADOW_ALIGNMENT = 16 };

/* The byte for an address among these is at `shadow` plus a quarter of that. They count as written if it is 0. */
struct shadow_view {
    uint64_t start, size, shadow;
};

/* Its views are in order, and cover all addresses. */
struct shadow_table {
    uint64_t count;
    struct shadow_view views[];
};

/* A twin's block gets more dynamic shared memory than the program asks for. That has a struct control, then the shadow
 * of the program's shared memory, and then the cells of racecheck unless those are in a slot of global memory. */
struct block_room {
    uint32_t before, extra; /* the program's static bytes, and the dynamic ones that are not its own */
    uint32_t control;       /* from the start of the dynamic part */
    uint32_t marked, raced; /* the program's bytes that have a shadow, and cells: all or none */
    uint32_t cell_bytes, group_bytes;
    uint32_t slot_bytes;
    uint32_t tells_same; /* whether each thread reports its first VIOLATION_SAME_VALUES */
    uint32_t slot_count; /* 0 if the cells are in shared memory */
    uint64_t slots, locks;
};

/* What the threads that have arrived at a barrier or a fence tell those that go on from there. */
struct beacon {
    uint32_t phase, warps;
};

/* Whose accesses a warp has passed on to others, by anything but the block's barrier: all of these lanes', and those of
 * the rest before the floor. Every eighth warp has the same one, which only hides races. */
struct released {
    uint32_t floor, lanes;
};

struct control {
    uint64_t slot, lock;
    uint32_t exits, meeting, unused[2];
    struct beacon block[2], cluster, fence;
    struct released released[8];
    struct beacon barriers[16], mbarriers[32];
};

/* Four cells make a group. That has a plane for their writers and two for their readers, and then two for their atomics
 * and one for their copies if the kernel has such. A block with copies has four words for each thread before its cells.
 */
enum { GROUP_CELLS = 4, PLANE_BYTES = 32, COPIER_BYTES = 16 };

/* The lowest bit of each field of a cell's record. The last epoch stands for all later ones, and has no lanes. */
enum { RECORD_ATOMIC = 9, RECORD_PLACE = 10, RECORD_LANE = 22, RECORD_EPOCH = 27, RECORD_WARP = 36, RECORD_PHASE = 42 };
enum { PLACE_BITS = 12, LAST_EPOCH = 511 };

/* In each thread's local memory. */
struct thread_state {
    uint64_t record;
    uint64_t cells; /* a generic address */
    uint32_t origin, raced, group_bytes, launch;
    uint32_t control, meetings, parity, committed;
    uint32_t completed, marked, extra, number;
    uint32_t block_floor, warp_floor, heard_warps, heard_lanes;
    uint32_t has_written; /* since the barrier of its block */
    uint32_t tells_same, unused[2];
};

/* The kernel's last parameter. That of a node in a graph is the address of this, since the bounds can change. */
struct launch_block {
    uint32_t launch, unused;
    uint64_t table;   /* the address of a struct object_table */
    uint64_t shadows; /* that of a struct shadow_table, or 0 if no object has a shadow */
    struct block_room room;
    struct sampling sampling;

    /* Of each root of pointers among the other parameters. Under initcheck a struct shadow_view of each follows. */
    struct bounds bounds[];
};

#define MODULE_BLOCK "cudacheck_module"

/* A constant of the rewritten module. */
struct module_block {
    uint64_t mailbox, claims;
    uint32_t twin, zero;
    uint64_t variables[]; /* the addresses of the original module's */
};

enum { TABLE_PAGES = 1024, TABLE_PAGE_BITS = 21 };

/* It cuts all addresses into ranges, each with the bounds for a pointer in it. `count` + 1 starts follow, and then the
 * bounds. */
struct object_table {
    uint32_t count;
    uint32_t heap_epoch; /* the entries of other epochs mean nothing */
    uint64_t heap;       /* the address of HEAP_ENTRIES entries, or 0 */

    /* A short cut, by the number of a pointer's page. An entry holds for each pointer inside it, and for no other. */
    struct bounds pages[TABLE_PAGES];
    uint64_t starts[];
};

/* Each 16 bytes of the device's heap have an entry that says which allocation they are part of. */
enum { HEAP_ENTRIES = 1 << 19, HEAP_ENTRY_BYTES = 16, HEAP_EPOCHS = 1 << 23 };

enum { LOW_IS_SHARED = 1, LOW_IS_LOCAL = 2 };

enum { FAR_DISTANCE = 512 };

/* A violation of another kind than the first has a place where that has a site, and `span` is its access's size. */
enum violation_kind {
    VIOLATION_BOUNDS,
    VIOLATION_UNWRITTEN,        /* `first` is the address */
    VIOLATION_UNWRITTEN_SHARED, /* `first` is the offset in the place's variable */
    VIOLATION_BARRIERS,         /* `first` is the number of the other thread, and `caller` its place */
    VIOLATION_RACE_WITH_WRITE,  /* for these three `first` is the other's record, and `caller` its place */
    VIOLATION_RACE_WITH_READ,
    VIOLATION_RACE_WITH_COPY,
    VIOLATION_NOT_IN_MASK,  /* `first` is the mask */
    VIOLATION_MASKS_DIFFER, /* `first` has the mask, and above it the lanes that give another */
    VIOLATION_NAN_MADE,     /* it goes to another thread or function */
    VIOLATION_NAN_STORED,
    VIOLATION_NAN_RELAYED, /* it is stored by a thread that has not made it */
    VIOLATION_SAME_VALUES, /* two writes would race but for that; see repeats.h */
    VIOLATION_KINDS,
};

/* Where those are in `site`, above the place. */
enum { SITE_OP = 20, SITE_KIND = 24 };

/* The first access of a site in a launch that was out of bounds, or the first that started farther outside than that.
 */
struct violation {
    uint32_t launch, site;
    uint32_t caller; /* the place of the user's call that led there, or 0 */
    uint32_t sequence;
    int64_t first; /* address */
    struct bounds bounds;
    uint32_t span;   /* from there to the end of the site's last access */
    uint32_t thread; /* x, and y and z from bits 11 and 22 */
    uint32_t block_x;
    uint16_t block_y, block_z;
    uint32_t twin;
    uint32_t flags;
};

enum { MAILBOX_SLOTS = 1 << 14, CLAIMS = 1 << 16, SLOT_LOCKS = 1 << 16, SCANS_MAX = 64 };

/* Host memory, so that it can be read after a fault. */
struct mailbox {
    _Atomic uint32_t has_news, has_lost, lacked_slots;
    _Atomic uint64_t stray; /* the address of a write that has missed the view of its pointer, or 0 */
    _Alignas(64) _Atomic uint8_t is_full[MAILBOX_SLOTS];
    struct violation slots[MAILBOX_SLOTS];
    _Atomic uint32_t scans[SCANS_MAX]; /* each is set by the scan of a shadow that meets an unwritten byte */
};

/* Device memory. The thread that gets the claim for its launch and site writes the violation for them all. */
struct claims {
    uint32_t next_sequence, unused;
    uint32_t keys[CLAIMS];
    uint32_t slot_locks[SLOT_LOCKS];
};

_Static_assert(sizeof(struct violation) == 64 && offsetof(struct mailbox, slots) == 16448 &&
                   sizeof(struct control) == 512 && offsetof(struct control, cluster) == 48 &&
                   offsetof(struct control, released) == 64 && sizeof(struct thread_state) == 96 &&
                   VIOLATION_RACE_WITH_WRITE == 4 && VIOLATION_SAME_VALUES == 12 &&
                   offsetof(struct object_table, starts) == 16400 && FAR_DISTANCE == 512,
               "as in the files of PTX");
