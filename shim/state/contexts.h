/* The contexts that the program got. A record is never freed, and is used again once its context has ended. */
#pragma once

#include <stdatomic.h>

#include "process/call.h"
#include "report/finding.h"

enum { GPUS_MAX = 128 };

enum context_kind {
    CONTEXT_UNSEEN, /* we did not see it begin, so we may not see it end */
    CONTEXT_PLAIN,
    CONTEXT_PRIMARY,
    CONTEXT_GREEN, /* a share of its GPU's primary context, on which it holds a reference */
};

enum marks_state { MARKS_UNTRIED, MARKS_READY, MARKS_REFUSED };

struct context {
    struct context *next;
    void *_Atomic handle;           /* null once it has ended, but for a primary one, which can start again */
    _Atomic enum context_kind kind; /* set after `gpu` */
    const struct gpu *gpu;          /* or null */
    atomic_int retains;             /* those of green contexts too */
    atomic_bool is_ending;          /* we may no longer call on it; it changes inside own_calls_hold_off */

    /* See streams.h. */
    struct stream *_Atomic legacy;
    atomic_bool has_new_blocking_work; /* since its legacy stream last waited for the blocking ones */
    _Atomic uint64_t lost_work_order;  /* by history_clock, of the last unfinished work that no history holds; or 0 */

    /* See marks.h. */
    _Atomic enum marks_state marks;
    struct mark_page *page;
    uint64_t page_address; /* on the GPU */
};

#define FOR_EACH_CONTEXT(each) \
    for (struct context *each = contexts_first(); each; each = each->next) /* NOLINT(bugprone-macro-parentheses) */

struct context *contexts_first(void);

/* The handler of the calls that write a context to their first argument. The variant is its kind. */
int contexts_on_create(struct call *call);

/* The handle that such a call has made. For a green context, that is the one that can be current. */
void *contexts_created_by(const struct call *call);

int contexts_on_attach(struct call *call);

/* The calling thread's context, or null. Never call it under the lock. */
void *contexts_current(void);

/* A device attribute, or 0 if the driver does not say. Never call it under the lock. */
int contexts_gpu_attribute(const struct gpu *gpu, int attribute);

/* Null for a context that is not known. */
struct context *contexts_find(void *handle);
struct context *contexts_primary(int gpu_index);
const struct gpu *contexts_gpu(void *handle);

/* The context that owns this one's memory and code: a green one leaves that to its primary one. It can be null. */
struct context *contexts_owner(struct context *context);

/* A wait for a primary context is one for the green contexts of its GPU too. */
static inline bool contexts_is_part_of(const struct context *part, const struct context *whole) {
    return part == whole ||
           (part && part->kind == CONTEXT_GREEN && whole->kind == CONTEXT_PRIMARY && part->gpu == whole->gpu);
}

/* The owner of what the calling thread allocates. Null if it is not known. Never call it under the lock. */
struct context *contexts_allocating(void);

/* Makes the record if there is none. Null if memory ran out. */
struct context *contexts_get(void *handle);

/* Call it once the context has ended and its streams are forgotten. */
void contexts_forget(struct context *context);
