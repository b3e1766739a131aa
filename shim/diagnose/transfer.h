/* A copy or a memset, whichever function asks for it. */
#pragma once

#include "diagnose/failed_call.h"

enum side_kind {
    SIDE_ABSENT, /* the source of a memset */
    SIDE_ANY,
    SIDE_HOST,
    SIDE_DEVICE,
    SIDE_SYMBOL, /* `pointer` is the host's stand-in for a device variable */
    SIDE_ARRAY,  /* a CUDA array, which has no address */
};

struct side {
    char name[48];
    enum side_kind kind; /* what the call takes it for */
    uintptr_t pointer;
    uint64_t skipped;      /* bytes between the pointer and the first that is touched */
    uint64_t pitch, slice; /* bytes from one row, and from one layer, to the next */
    uint64_t origin[3];    /* the first column, row and layer that is touched */
    uintptr_t array;
    enum { FLAW_NONE, FLAW_NO_TYPE, FLAW_BOTH, FLAW_UNREAD } flaw; /* both: an array and a pointer; unread: its array */
};

struct transfer {
    struct side dst, src;
    uint64_t width, height, depth; /* the first in bytes; at least that many, if the call counts an array's elements */
    bool counts_elements;
    const char *width_name;
    const char *kind; /* the direction that the call was given as a cudaMemcpyKind, or null */
};

/* Reads the `index`th that the call asks for: only a batch has more than one. False if there is none. */
bool transfer_read(const struct failed_call *failed, size_t index, struct transfer *transfer);

/* For a call that is about to be made. The usual ones have a form that is read at once, and gives no names. */
enum transfer_form {
    TRANSFER_OTHER,
    TRANSFER_NODE, /* of any type */
    TRANSFER_WORDS,
    TRANSFER_COPY,
    TRANSFER_MEMSET_8,
    TRANSFER_MEMSET_16,
    TRANSFER_MEMSET_32,
    TRANSFER_WORD_32,
    TRANSFER_WORD_64
};
bool transfer_of_call(const struct call *call, enum transfer_form form, size_t index, struct transfer *transfer);

/* For the parameters of a graph's node: a CUDA_MEMCPY3D, or else a CUDA_MEMSET_NODE_PARAMS. */
bool transfer_of_node(const void *params, bool is_copy, struct transfer *transfer);

static inline bool side_has_address(const struct side *side) {
    return side->kind == SIDE_ANY || side->kind == SIDE_HOST || side->kind == SIDE_DEVICE;
}

static inline uintptr_t side_start(const struct side *side) { return side->pointer + side->skipped; }

static inline uint64_t transfer_bytes(const struct transfer *transfer) {
    return transfer->width * transfer->height * transfer->depth;
}

/* From the first byte that it touches on this side to after the last. UINT64_MAX if that overflows. */
uint64_t transfer_span(const struct transfer *transfer, const struct side *side);

/* Whether it reads any bytes. */
static inline bool transfer_is_copy(const struct transfer *transfer) {
    return transfer->src.kind != SIDE_ABSENT && transfer_span(transfer, &transfer->src) > 0;
}

enum copy_end { END_DEVICE, END_PAGEABLE, END_PINNED, END_OTHER };

/* The memory that the side lies in, and its allocation if it has one. Never call it under the lock. */
enum copy_end side_end(const struct side *side, struct allocation *allocation);

/* Whether it copies from the device to the host. `from` gets the source's allocation; `is_pinned` can be null. */
bool transfer_to_host(const struct transfer *transfer, struct allocation *from, bool *is_pinned);
