/* The cells of racecheck for a kernel whose threads are ordered only by barriers of their whole block or warp. They are
 * a third smaller than those of cells.ptx, and take plain loads and stores without a call.
 *
 * Each has its last writer with the value, its first reader, and any other reader. A record has the phase from bit 24,
 * the warp from bit 19, the epoch from bit 13, the lane from bit 8, a bit that says that several threads wrote the same
 * value, and the place. */
#pragma once

#include "checks/kernel/passes.h"

enum { SMALL_CELL_BYTES = 16, SMALL_PLACES_MAX = 128 };

/* Their code is inlined, and the driver takes very long to compile more. */
enum { SMALL_ACCESSES_MAX = 300 };

struct small_cells {
    struct pass *pass;
    const char *record, *raced, *bytes;
    const char *written;    /* the record at the thread's last write */
    const char *tells_same; /* as in struct block_room, until it has; null if it never does */
    const char *writers, *readers[2];
    bool has_epochs;
};

struct small_cells small_cells_begin(struct pass *pass, bool has_epochs);

/* A write is one word or one cell at most, and has a `value`. `description` is the `access` of cells.ptx. */
struct cell_access {
    const char *address, *is_active, *place, *description, *value;
    uint32_t size;
    bool updates; /* the thread has just read these bytes */
};

void small_cells_read(const struct small_cells *cells, struct arena_text *code, const struct cell_access *access);
void small_cells_write(const struct small_cells *cells, struct arena_text *code, const struct cell_access *access);

/* These come after a barrier of the block or the warp. `is_active` can be null. */
void small_cells_next_phase(const struct small_cells *cells, struct arena_text *code, const char *is_active);
void small_cells_next_epoch(const struct small_cells *cells, struct arena_text *code, const char *is_active);
