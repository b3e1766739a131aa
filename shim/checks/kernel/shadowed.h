/* The objects of which some bytes may be unwritten. All others count as written, and cost nothing.
 *
 * The host keeps a few spans of what copies have written to each. It gets a shadow on the GPU only when a twin can
 * reach it, or those run out. Hold shadowed_lock around the rest, and never the lock. */
#pragma once

#include <sys/queue.h>

#include "checks/kernel/device_memory.h"
#include "checks/kernel/shadow_kernels.h"

/* What the summary says was not checked, when an object has lost its shadow. */
#define SOME_OBJECTS "initcheck for some allocations"

enum { SPANS_KEPT = 4 };

struct shadowed {
    uintptr_t start, end;
    const struct context *context;
    LIST_ENTRY(shadowed) link;
    uint64_t clock;   /* by history_clock, when bytes last became unwritten */
    bool has_escaped; /* memory holds a pointer to it */

    size_t span_count;
    struct written_span {
        uintptr_t start, end;
    } spans[SPANS_KEPT];

    struct device_memory *memory; /* its shadow, or null */
    struct stream *stream;        /* the first to use that */
    bool has_other_streams;
    struct point unsettled_after; /* the shadow holds nothing of use until the work that follows this has marked it */
    uint64_t uses;
    struct point scanned;
    size_t scan; /* one more than the index of its flag in the mailbox, or 0 */
};

void shadowed_lock(void);
void shadowed_unlock(void);

/* For a caller that holds another check's lock. */
bool shadowed_try_lock(void);

/* These two need no lock. The second grows with each change of the objects, or of which have shadows. */
bool shadowed_exist(void);
uint64_t shadowed_version(void);

/* It is wholly unwritten, and takes the place of those that it overlaps. Null if it is not kept. */
struct shadowed *shadowed_add(uintptr_t start, uintptr_t end, const struct context *context);

/* One that has a byte in the range, or null. */
struct shadowed *shadowed_find(uintptr_t start, uintptr_t end);

struct shadowed *shadowed_first(void);

#define FOR_EACH_SHADOWED(each) /* NOLINTNEXTLINE(bugprone-macro-parentheses) */                            \
    for (struct shadowed *each = shadowed_first(), *next; next = each ? LIST_NEXT(each, link) : NULL, each; \
         each = next) /* NOLINT(bugprone-macro-parentheses) */

/* From now on these count as written. The second takes all that have a byte in the range. */
void shadowed_drop(struct shadowed *object);
void shadowed_drop_range(uintptr_t start, uintptr_t end);
void shadowed_drop_escaped(void);

void shadowed_note_escape(struct shadowed *object);

/* False if it has a shadow, or no room for the span. */
bool shadowed_add_span(struct shadowed *object, uintptr_t start, uintptr_t end);

/* The shadow's byte for the word at this address, by the spans. */
uint8_t shadowed_byte_by_spans(const struct shadowed *object, uintptr_t word);

/* Its shadow begins with the bytes from this address on, and has this size. */
static inline uintptr_t shadowed_origin(const struct shadowed *object) {
    return object->start & -(uintptr_t)SHADOW_ALIGNMENT;
}
static inline size_t shadowed_size(const struct shadowed *object) {
    return rounded_up(object->end - shadowed_origin(object), (uint64_t)SHADOW_SCALE * SHADOW_ALIGNMENT) / SHADOW_SCALE;
}

/* What a struct shadow_view has for one with a shadow. */
static inline uint64_t shadowed_shadow(const struct shadowed *object) {
    return object->memory->address - shadowed_origin(object) / SHADOW_SCALE;
}

/* Gives that for the stream's next work. If it cannot have one, it is dropped and this gives 0. Call it
 * inside device_begin_work. */
uint64_t shadowed_use(struct shadowed *object, struct shadow_queue queue);

/* Call it once work has been queued that makes bytes of its shadow unwritten. */
void shadowed_unsettle(struct shadowed *object, struct shadow_queue queue);
