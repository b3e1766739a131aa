/* The recent work of one stream, and how much of it is known to have finished.
 *
 * Work has a position, which counts up for good. One thread at a time adds to a history; any thread may read it or
 * say what has finished. Nothing here calls CUDA, so it can be read after a fault and while the driver aborts. */
#pragma once

#include <stdatomic.h>

#include "process/mutex.h"
#include "state/endings.h"
#include "state/needs.h"

enum { HISTORY_MIN = 8, HISTORY_MAX = 4096, AWAITED_MAX = 2 * WAITS_KEPT };

/* The last `capacity` of an endless row of items. */
struct ring {
    char *items;
    size_t capacity; /* a power of two, or 0 */
    _Atomic uint64_t oldest, end;
};

/* Zeroed, it is empty. */
struct history {
    struct spin_lock guard; /* over the rings' contents, and changes of `finished` */
    struct ring work, arguments;
    _Atomic uint64_t submitted; /* the driver has all work before this */
    _Atomic uint64_t finished;
    _Atomic uint64_t confirmed; /* as `finished`, but by waits for this very stream, and so whatever tokens say */
    _Atomic uint64_t last_order;

    /* While the driver writes dumps, work can finish and still have faulted. Only the start of later work,
     * or a mark, proves otherwise. */
    _Atomic uint64_t proven;
    _Atomic uint64_t proven_at;   /* by history_clock: what proves it was queued after this */
    _Atomic uint64_t finished_at; /* by history_clock, when `finished` last grew */

    uint64_t waits_end; /* after the last WORK_WAIT */

    /* Under needs.finished_launches, a launch is kept until it has been checked. */
    _Atomic uint64_t launches_end; /* after the last such launch */
    _Atomic uint64_t checked;

    _Atomic uint32_t *_Atomic mark; /* where the GPU writes marks, or null */
    _Atomic uint64_t marked_at;     /* the position that the last mark on the stream will write */

    _Atomic uint64_t tokens_end;             /* after the last work that has a token */
    _Atomic uintptr_t first_slot, last_slot; /* see history_slots */
    struct work least[HISTORY_MIN];
    struct endings endings;
};

/* The first work that its token shows to be unfinished. */
struct front {
    uint64_t position; /* UINT64_MAX if there is none */
    enum progress progress;
};

/* What is known of a launch once the driver has accepted it. */
struct acceptance {
    struct token token;
    const struct kernel *kernel; /* null if there are no arguments to keep */
    void *const *arguments, *const *extra;
};

static inline uint64_t history_end(const struct history *history) { return history->work.end; }
static inline bool history_is_idle(const struct history *history) { return history->finished >= history->work.end; }
/* Of the work that it still holds. */
static inline uint64_t history_first_unfinished(const struct history *history) {
    return max_u64(history->finished, history->work.oldest);
}
/* No work before this has faulted. */
static inline uint64_t history_cleared(const struct history *history) {
    return UNLIKELY(needs.proof) ? history->proven : history->finished;
}
/* A mark holds the low half of a position, so one from long ago would be misread. */
static inline bool history_mark_is_stale(const struct history *history) {
    return history->work.end - history->marked_at > INT32_MAX;
}

/* No wait has confirmed what its last token says. */
static inline bool history_is_unconfirmed(const struct history *history) {
    return history->tokens_end > history->confirmed;
}
static inline bool history_is_checked(const struct history *history) {
    return history->checked >= history->launches_end;
}
static inline struct point history_point(struct history *history) {
    return (struct point){history, history->submitted};
}
static inline bool point_has_finished(struct point point) {
    return !point.history || point.history->finished >= point.position;
}

/* Add work before the driver gets it: another thread can see its fault first. Returns its position. */
uint64_t history_add(struct history *history, const struct work *work);

/* Says that the driver has all that was added. `launch` is about the last work, and can be null. */
void history_commit(struct history *history, const struct acceptance *launch);

/* Turns work that the driver refused into WORK_NOTHING. */
void history_void(struct history *history, uint64_t position);

/* False if all that is unfinished merely waits. */
bool history_can_still_fault(struct history *history);

/* Whether adding would drop unfinished work only because the budget is spent. */
bool history_is_cramped(const struct history *history);

/* Gives back the memory of a history that is idle. */
void history_shrink(struct history *history);

/* Grows with each commit, on any stream, as work is seen to finish, and with each tick. */
uint64_t history_clock(void);
uint64_t history_tick(void);

/* Says that a wait or a query has just seen work finish, and with it all that it waited for on other streams. This is
 * where tokens are held to the truth. */
void history_finish(struct point point);
void history_finish_before(struct history *history, uint64_t order);

/* The same where only a token has shown it, so that a later wait can still hold that to the truth. */
void history_believe_token(struct point point);

/* Says that the work before this position was checked after it had finished. */
void history_check(struct history *history, uint64_t position);

/* Copies the launches that finished last, newest first, and returns how many there are. */
size_t history_get_endings(struct history *history, struct finished_launch launches[ENDINGS_KEPT]);

/* Copies points that the work at this position is known to wait for, and returns how many there are. */
size_t history_get_awaited(struct history *history, uint64_t position, struct point awaited[AWAITED_MAX]);

/* When the newest of those launches was seen to finish, or 0 if there is none. */
uint64_t history_last_ending(struct history *history);

/* Gives up on all its work, which says nothing about what that waited for. */
void history_abandon(struct history *history);

/* Learns what the last mark says, and returns that position. */
uint64_t history_read_mark(struct history *history);

/* Learns what the mark and the tokens say. */
struct front history_read_progress(struct history *history);

/* The stream's own slots. They are mapped while it lives, which we take as sure only just after a call of the driver
 * has succeeded. An empty range must be set before the stream ends. */
static inline struct slot_range history_slots(const struct history *history) {
    return (struct slot_range){history->first_slot, history->last_slot};
}
void history_set_slots(struct history *history, struct slot_range range);

/* The token of the last work if its end is that of all work, else one without a slot. */
struct token history_last_token(struct history *history);

/* False if the position has not come yet, or has been dropped. */
bool history_get(struct history *history, uint64_t position, struct work *work);
bool history_get_arguments(struct history *history, const struct work *work, void *arguments);
