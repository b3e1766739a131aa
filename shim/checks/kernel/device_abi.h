/* What a rewritten kernel and the host share. runtime.ptx has the same offsets. */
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

/* The kernel's last parameter. That of a node in a graph is the address of this, since the bounds can change. */
struct launch_block {
    uint32_t launch, unused;
    uint64_t table; /* the address of a struct object_table */
    struct sampling sampling;
    struct bounds bounds[]; /* of each root of pointers among the other parameters */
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

/* The first access of a site in a launch that was out of bounds, or the first that started farther outside than that.
 */
struct violation {
    uint32_t launch, site;
    uint32_t caller; /* the site of the user's call that led there, or 0 */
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

enum { MAILBOX_SLOTS = 1 << 14, CLAIMS = 1 << 16 };

/* Host memory, so that it can be read after a fault. */
struct mailbox {
    _Atomic uint32_t has_news, has_lost;
    _Alignas(64) _Atomic uint8_t is_full[MAILBOX_SLOTS];
    struct violation slots[MAILBOX_SLOTS];
};

/* Device memory. The thread that gets the claim for its launch and site writes the violation for them all. */
struct claims {
    uint32_t next_sequence, unused;
    uint32_t keys[CLAIMS];
};

_Static_assert(sizeof(struct violation) == 64 && sizeof(struct mailbox) == 64 + 65 * MAILBOX_SLOTS &&
                   offsetof(struct object_table, starts) == 16400 && FAR_DISTANCE == 512,
               "as in runtime.ptx");
