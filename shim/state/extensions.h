/* A check's own state on a record of ours. It lies in front of the record, is zeroed with a new one, and stays when the
 * record is used again for another context or stream. The check does its own locking. */
#pragma once

#include "util/base.h"

enum record_kind { RECORD_CONTEXT, RECORD_STREAM, RECORD_KERNEL, RECORD_ALLOCATION, RECORD_KINDS };

struct extension {
    enum record_kind of;
    size_t size;
    size_t offset; /* 0 until it is reserved */
};

/* Call it as the check starts. A second call does nothing. */
void extension_reserve(struct extension *extension);

/* An allocation has them only inside its table: see allocations_visit and allocations_visit_one. */
static inline void *extension_of(const void *record, const struct extension *extension) {
    return (char *)record - extension->offset;
}

/* The room that each record of this kind needs in front. */
size_t extensions_size(enum record_kind kind);

/* A zeroed record with that room, or null. */
void *extensions_new_record(enum record_kind kind, size_t size);
void extensions_free_record(enum record_kind kind, void *record);
