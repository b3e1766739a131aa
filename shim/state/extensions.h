/* A check's own state on a record of ours. It lies in front of the record, is zeroed with a new one, and stays when the
 * record is used again for another context or stream, which NOTICE_CONTEXT_ENDED and NOTICE_NEW_STREAM tell. The check
 * does its own locking. */
#pragma once

#include "state/allocations.h"
#include "state/streams.h"

enum record_kind { RECORD_CONTEXT, RECORD_STREAM, RECORD_KERNEL, RECORD_ALLOCATION, RECORD_KINDS };

struct extension {
    enum record_kind of;
    size_t size;
    size_t offset; /* 0 until it is reserved */
};

/* Call it as the check starts. A second call does nothing. */
void extension_reserve(struct extension *extension);

/* Aborts with a message. */
_Noreturn void extension_misused(void);

static inline void *extension_in(const void *record, enum record_kind kind, const struct extension *extension) {
    if (UNLIKELY(!record || !extension->offset || extension->of != kind)) extension_misused();
    return (char *)record - extension->offset;
}

/* It takes a record, and no handle of CUDA's. An allocation has extensions only inside its table, and a copy has none:
 * see allocations_visit and allocations_visit_one. */
// clang-format off
#define extension_of(record, extension) extension_in(record, _Generic(*(record), \
    struct context: RECORD_CONTEXT, struct stream: RECORD_STREAM,                \
    struct kernel: RECORD_KERNEL, struct allocation: RECORD_ALLOCATION), extension)
// clang-format on

/* The room that each record of this kind needs in front. */
size_t extensions_size(enum record_kind kind);

/* A zeroed record with that room, or null. */
void *extensions_new_record(enum record_kind kind, size_t size);
void extensions_free_record(enum record_kind kind, void *record);
