#include "track/history.h"

#include <sched.h>

#include "core/budget.h"
#include "core/settings.h"

enum { ARGUMENT_BYTES_LEAST = 256, ARGUMENT_BYTES_MOST = 512 << 10 };

static _Atomic uint64_t ticks;

static void enter(struct history *history) {
    while (atomic_flag_test_and_set_explicit(&history->guard, memory_order_acquire)) sched_yield();
}

static void leave(struct history *history) { atomic_flag_clear_explicit(&history->guard, memory_order_release); }

/* Under the guard, a store needs no fence. */
static void set(_Atomic uint64_t *field, uint64_t value) { atomic_store_explicit(field, value, memory_order_release); }

static struct work *work_at(const struct history *history, uint64_t position) {
    return (struct work *)history->work.items + (position & (history->work.capacity - 1));
}

static bool holds(const struct ring *ring, uint64_t position) {
    return position >= ring->oldest && position < ring->end;
}

static void release(struct history *history, struct ring *ring) {
    if (ring == &history->arguments) {
        budget_free(BUDGET_ARGUMENTS, ring->items, ring->capacity);
    } else if (ring->capacity > HISTORY_LEAST) {
        budget_free(BUDGET_LAUNCHES, ring->items, ring->capacity * sizeof(struct work));
    }
}

/* An item's place in the larger ring is its old one plus a multiple of the old capacity, so copies side by side do. */
RARE static void grow(struct history *history, struct ring *ring, size_t capacity) {
    size_t unit = ring == &history->work ? sizeof(struct work) : 1;
    char *items = budget_alloc(ring == &history->work ? BUDGET_LAUNCHES : BUDGET_ARGUMENTS, capacity * unit);
    if (!items) return;
    for (size_t at = 0; ring->capacity && at < capacity; at += ring->capacity) {
        memcpy(items + at * unit, ring->items, ring->capacity * unit);
    }
    release(history, ring);
    ring->items = items;
    ring->capacity = capacity;
}

static void advance(struct ring *ring, size_t count) {
    set(&ring->end, ring->end + count);
    if (ring->end - ring->oldest > ring->capacity) set(&ring->oldest, ring->end - ring->capacity);
}

static uint64_t first_needed(const struct history *history) {
    uint64_t cleared = history_cleared(history);
    return history_is_checked(history) ? cleared : smaller(history->checked, cleared);
}

static bool is_full(const struct history *history) {
    return history->work.end - first_needed(history) >= larger(history->work.capacity, HISTORY_LEAST);
}

bool history_is_cramped(const struct history *history) {
    return history->work.capacity < HISTORY_MOST && history->work.oldest > first_needed(history);
}

uint64_t history_add(struct history *history, const struct work *work) {
    struct ring *ring = &history->work;
    if (is_full(history)) history_read_mark(history);
    enter(history);
    if (!ring->items) {
        ring->items = (char *)history->least;
        ring->capacity = HISTORY_LEAST;
    }
    if (is_full(history) && ring->capacity < HISTORY_MOST) grow(history, ring, 2 * ring->capacity);
    uint64_t position = ring->end;
    struct work *added = work_at(history, position);
    *added = *work;
    added->marked = history->marked_at == position;
    added->order = UINT64_MAX;
    added->arguments_at = history->arguments.end;
    if (work->kind == WORK_WAIT) history->waits_end = position + 1;
    if (settings_check(CHECKS_WITH_ZONES) && work_is_launch(work)) {
        if (history_is_checked(history)) set(&history->checked, position);
        set(&history->launches_end, position + 1);
    }
    advance(ring, 1);
    leave(history);
    return position;
}

static void make_room_for_arguments(struct history *history, size_t size) {
    struct ring *ring = &history->arguments;
    uint64_t first = smaller(larger(first_needed(history), history->work.oldest), history->work.end - 1);
    size_t needed = smaller(ring->end + size - work_at(history, first)->arguments_at, ARGUMENT_BYTES_MOST);
    size_t capacity = larger(ring->capacity, ARGUMENT_BYTES_LEAST);
    while (capacity < needed) capacity *= 2;
    if (capacity > ring->capacity) grow(history, ring, capacity);
}

static void keep_arguments(struct history *history, const char *arguments, size_t size) {
    struct ring *ring = &history->arguments;
    make_room_for_arguments(history, size);
    if (size > ring->capacity) return;
    size_t at = ring->end & (ring->capacity - 1);
    size_t before_wrap = smaller(size, ring->capacity - at);
    memcpy(ring->items + at, arguments, before_wrap);
    if (size > before_wrap) memcpy(ring->items, arguments + before_wrap, size - before_wrap);
    work_at(history, history->work.end - 1)->argument_size = (uint16_t)size;
    advance(ring, size);
}

void history_commit(struct history *history, const void *arguments, size_t size) {
    uint64_t order = history_tick();
    enter(history);
    for (uint64_t at = larger(history->submitted, history->work.oldest); at < history->work.end; at++) {
        work_at(history, at)->order = order;
    }
    if (size && holds(&history->work, history->work.end - 1)) keep_arguments(history, arguments, size);
    set(&history->last_order, order);
    set(&history->submitted, history->work.end);
    leave(history);
}

void history_void(struct history *history, uint64_t position) {
    enter(history);
    if (holds(&history->work, position)) work_at(history, position)->kind = WORK_NOTHING;
    leave(history);
}

static void empty(struct history *history, struct ring *ring) {
    release(history, ring);
    ring->items = NULL;
    ring->capacity = 0;
    set(&ring->oldest, ring->end);
}

void history_shrink(struct history *history) {
    enter(history);
    if (history_is_idle(history) && history_is_checked(history)) {
        empty(history, &history->work);
        empty(history, &history->arguments);
    }
    leave(history);
}

uint64_t history_clock(void) { return ticks; }

uint64_t history_tick(void) { return ++ticks; }

static _Atomic uint64_t *bound_of(struct history *history, bool proves) {
    return proves ? &history->proven : &history->finished;
}

/* Moves the bound towards the position, but only past one wait. Returns what that one waited for. */
static struct point pass_one_wait(struct history *history, uint64_t position, bool proves) {
    struct point awaited = {0};
    _Atomic uint64_t *bound = bound_of(history, proves);
    enter(history);
    uint64_t at = larger(*bound, history->work.oldest);
    for (; at < smaller(position, history->waits_end) && !awaited.history; at++) {
        if (work_at(history, at)->kind == WORK_WAIT) awaited = work_at(history, at)->awaited;
    }
    if (!proves) set(&history->finished_at, ticks);
    set(bound, larger(*bound, awaited.history ? at : position));
    leave(history);
    return awaited;
}

static void pass(struct point point, bool proves) {
    while (point.history && *bound_of(point.history, proves) < point.position)
        pass(pass_one_wait(point.history, point.position, proves), proves);
}

void history_finish(struct point point) { pass(point, false); }

void history_finish_before(struct history *history, uint64_t order) {
    enter(history);
    uint64_t end = history->work.end;
    while (end > history->work.oldest && work_at(history, end - 1)->order > order) end--;
    bool is_known = end > history->work.oldest;
    leave(history);
    if (is_known) history_finish((struct point){history, end});
}

void history_check(struct history *history, uint64_t position) {
    enter(history);
    set(&history->checked, larger(history->checked, position));
    leave(history);
}

void history_abandon(struct history *history) {
    enter(history);
    set(&history->checked, history->work.end);
    history->mark = NULL;
    set(&history->submitted, history->work.end);
    set(&history->finished, history->work.end);
    set(&history->proven, history->work.end);
    leave(history);
    history_shrink(history);
}

/* A mark holds the low half of a position. */
OUT_OF_LINE uint64_t history_read_mark(struct history *history) {
    _Atomic uint32_t *mark = history->mark;
    if (!mark) return 0;
    uint32_t low_half = *mark;
    uint64_t end = history->work.end;
    uint64_t position = end - smaller((uint32_t)(end - low_half), end);
    history_finish((struct point){history, position});
    if (arming_is_on) pass((struct point){history, position}, true);
    return position;
}

bool history_get(struct history *history, uint64_t position, struct work *work) {
    enter(history);
    bool is_held = holds(&history->work, position);
    if (is_held) *work = *work_at(history, position);
    leave(history);
    return is_held;
}

bool history_get_arguments(struct history *history, const struct work *work, void *arguments) {
    const struct ring *ring = &history->arguments;
    enter(history);
    bool is_held = work->argument_size && holds(ring, work->arguments_at);
    if (is_held) {
        size_t at = work->arguments_at & (ring->capacity - 1);
        size_t before_wrap = smaller(work->argument_size, ring->capacity - at);
        memcpy(mempcpy(arguments, ring->items + at, before_wrap), ring->items, work->argument_size - before_wrap);
    }
    leave(history);
    return is_held;
}
