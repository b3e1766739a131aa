/* What makes each read of a function a finding, if its bytes are unwritten.
 *
 * Where that depends on what the thread does next (ptx/fate.h), the read leaves its address in a slot of the thread's,
 * which is looked at where the value counts and cleared where it is dropped. */
#pragma once

#include "checks/kernel/views.h"
#include "ptx/fate.h"

enum { READ_BYTES_MAX = 16 };

/* Some bytes of a read. */
struct read_test {
    uint32_t first, size;
    enum { IF_ANY_BYTE, IF_ALL_BYTES, IF_ALL_AROUND } rule; /* the last takes the 16 aligned bytes */
    struct pending *pending;                                /* null if it is reported at once */
};

struct read {
    struct ptx_access access;
    bool in_shared;
    struct read_test *tests;
    size_t test_count;
};

struct pending {
    const struct read *read; /* the first that has it */
    struct fate fate;
    size_t offset; /* of its slot */
};

/* A generic access has a read in each space. They are in the order of their instructions. */
struct reads {
    struct read **items;
    size_t count;
    struct pending **pendings;
    size_t pending_count;
};

struct reads reads_of(struct pass *pass);
