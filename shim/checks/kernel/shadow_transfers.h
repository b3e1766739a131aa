/* What copies and memsets do to the objects of shadowed.h. Hold its lock, inside device_begin_work. */
#pragma once

#include "checks/kernel/shadowed.h"
#include "diagnose/transfer.h"

/* Rows of bytes, in layers. */
struct shadow_write {
    uintptr_t start;
    uint64_t width, height, pitch, depth, slice;
};

/* Its width is 0 if the transfer writes to no address. */
struct shadow_write shadow_transfers_destination(const struct transfer *transfer);

void shadow_transfers_write(const struct shadow_write *write, struct shadow_queue queue);

/* A copy within the GPU carries the state with the bytes. `target` is the object that it goes to, if that can be kept.
 */
void shadow_transfers_apply(const struct transfer *transfer, const struct allocation *target,
                            struct shadow_queue queue);

/* Call it after a copy from the host, whose bytes can be pointers. */
void shadow_transfers_find_escapes(uintptr_t source, uint64_t size, uintptr_t lowest, uintptr_t highest);
