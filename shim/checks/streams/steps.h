/* The last operations of all streams and of the host, in the order in which the program asked for them. Hold the
 * model's lock. */
#pragma once

#include "checks/streams/clock.h"
#include "checks/streams/region.h"
#include "state/footprint.h"

enum { STEPS_KEPT = 1 << 16 };

/* A call, and where the program made it. */
struct deed {
    const char *call; /* null for an instruction of the host */
    struct site site;
};

static inline struct deed deed_of(const struct call *call) {
    return (struct deed){call_name(call->outermost), site_of(call, NULL)};
}

/* Memory that a step touches. */
struct claim {
    struct region region; /* it starts at 0 if it can be anywhere */
    enum touch touch;
    bool is_recorded; /* only the footprint says which of these bytes */
    bool is_sampled;
    bool stands_for_others;        /* forgotten ones of earlier launches like it, which can have had other bytes */
    bool is_observed;              /* see struct reach */
    bool is_on_host, is_elsewhere; /* in such an allocation, or in none; uses_add sets these */
};

static inline struct claim claim_of(uintptr_t start, uint64_t size, enum touch touch) {
    return (struct claim){{start, .end = start + size}, .touch = touch};
}

enum step_kind { STEP_OTHER, STEP_KERNEL, STEP_COPY, STEP_MEMSET, STEP_ALLOCATE, STEP_FREE, STEP_HOST };

/* What a step does. */
struct act {
    enum step_kind kind;
    struct deed deed;
    struct site graph_site; /* where its graph was launched */
    uint64_t graph_launch;  /* the same for all nodes of one launch; else 0 */
    void *stream;           /* its handle; null for the host */
    bool is_non_blocking;
    bool seems_synchronous; /* its call takes no stream, and yet returns before it has finished */
    bool is_over;           /* when its call returns */
    bool may_overlap;       /* the kernel before it */
    bool polls;             /* the host reads this place again and again */
    uint64_t began;         /* by history_clock, for a call of the host's that is over; else 0 */
    const struct kernel *kernel;
    struct launch_shape shape;
    uint64_t likeness; /* equal for launches with the same place, shape and arguments */
    struct footprint *footprint;
    struct point end;
};

struct step {
    uint64_t number;    /* counts up from 1 */
    uint64_t time;      /* by history_clock, as is the next */
    uint64_t waited_at; /* when the host came to be after it; 0 until then */
    struct timeline *timeline;
    uint64_t next;       /* of that timeline */
    uint64_t overlapped; /* the step before it that it need not wait for, or 0 */
    struct clock *after;
    struct act act;
    struct claim *claims;
    uint32_t claim_count;
    uint32_t holders; /* that need its clock, its claims and its footprint even once it has been waited for */
};

/* Null if memory ran out. The oldest must have been dropped if there are STEPS_KEPT. */
struct step *steps_add(void);

/* Null if it is no longer kept. */
struct step *steps_get(uint64_t number);

/* Null if there is none. */
struct step *steps_oldest(void);
void steps_drop_oldest(void);

size_t steps_count(void);

/* Frees what it holds, if nothing can need that any more. */
void steps_tidy(struct step *step);

/* Whether the first has surely ended before the second begins. */
bool steps_are_ordered(const struct step *first, const struct step *second);

static inline bool steps_lead_to(const struct step *first, const struct step *second) {
    return first == second || steps_are_ordered(first, second);
}

/* Whether the GPU is known to be done with it. With `looks`, the driver's record of progress counts too. */
bool steps_has_finished(const struct step *step, bool looks);
