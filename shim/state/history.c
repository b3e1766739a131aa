#include "state/history.h"

#include "process/budget.h"

enum { ARGUMENT_RING_MIN = 256, ARGUMENT_RING_MAX = 512 << 10 };

/* A read of the slots misses the cache, so a stream that gets much work has room for many launches between two. */
enum { BUSY_CAPACITY = 32, BUSY_AFTER = 256 };

/* A larger ring has left the cache by the time that it comes round, and the next lock would wait for the stores. */
enum { CACHED_WORK = 64, CACHED_ARGUMENTS = 16 << 10, USUAL_ARGUMENTS = 512 };

static _Atomic uint64_t ticks;

static void enter(struct history *history) { spin_lock(&history->guard, RANK_HISTORY); }

static void leave(struct history *history) { spin_unlock(&history->guard, RANK_HISTORY); }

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
    } else if (ring->capacity > HISTORY_MIN) {
        budget_free(BUDGET_LAUNCHES, ring->items, ring->capacity * sizeof(struct work));
    }
}

/* An item's place in the larger ring is its old one plus a multiple of the old capacity, so copies side by side do. */
COLD static void grow(struct history *history, struct ring *ring, size_t capacity) {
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
    return UNLIKELY(!history_is_checked(history)) ? min_u64(history->checked, cleared) : cleared;
}

static bool is_full(const struct history *history) {
    return UNLIKELY(history->work.end - first_needed(history) >= max_u64(history->work.capacity, HISTORY_MIN));
}

bool history_is_cramped(const struct history *history) {
    return history->work.capacity < HISTORY_MAX && history->work.oldest > first_needed(history);
}

uint64_t history_add(struct history *history, const struct work *work) {
    struct ring *ring = &history->work;
    if (is_full(history)) history_read_progress(history);
    enter(history);
    if (!ring->items) {
        ring->items = (char *)history->least;
        ring->capacity = HISTORY_MIN;
    }
    if (is_full(history) && ring->capacity < HISTORY_MAX) grow(history, ring, 2 * ring->capacity);
    uint64_t position = ring->end;
    struct work *added = work_at(history, position);
    *added = *work;
    added->marked = history->marked_at == position;
    added->order = UINT64_MAX;
    added->added_at = ticks;
    added->arguments_at = history->arguments.end;
    if (work->kind == WORK_WAIT) history->waits_end = position + 1;
    if (UNLIKELY(needs.finished_launches) && work_is_launch(work)) {
        if (history_is_checked(history)) set(&history->checked, position);
        set(&history->launches_end, position + 1);
    }
    advance(ring, 1);
    if (ring->capacity > CACHED_WORK) prefetch(work_at(history, position + 2), sizeof *work);
    leave(history);
    return position;
}

/* Arguments are never split at the ring's end, which can waste as much again. */
static void make_room_for_arguments(struct history *history, size_t size) {
    struct ring *ring = &history->arguments;
    uint64_t first = min_u64(max_u64(first_needed(history), history->work.oldest), history->work.end - 1);
    size_t needed = min_u64(ring->end + 2 * size - work_at(history, first)->arguments_at, ARGUMENT_RING_MAX);
    if (needed <= ring->capacity) return;
    size_t capacity = max_u64(ring->capacity, ARGUMENT_RING_MIN);
    while (capacity < needed) capacity *= 2;
    grow(history, ring, capacity);
}

static void keep_arguments(struct history *history, struct work *work, const struct acceptance *launch) {
    struct ring *ring = &history->arguments;
    size_t size = launch->kernel->argument_size;
    make_room_for_arguments(history, size);
    if (size > ring->capacity) return;
    size_t at = ring->end & (ring->capacity - 1);
    size_t skipped = at + size > ring->capacity ? ring->capacity - at : 0;
    char *place = ring->items + (skipped ? 0 : at);
    work->arguments_at = ring->end + skipped;
    work->argument_size = (uint16_t)kernel_copy_arguments(launch->kernel, launch->arguments, launch->extra, place);
    advance(ring, skipped + size);
    at = ring->end & (ring->capacity - 1);
    if (ring->capacity > CACHED_ARGUMENTS) prefetch(ring->items + at, min_u64(USUAL_ARGUMENTS, ring->capacity - at));
}

static struct front read_tokens(struct history *history, bool is_mapped);

NOINLINE static void make_room_for_next(struct history *history) {
    if (history->work.capacity >= BUSY_CAPACITY || history->work.end < BUSY_AFTER) {
        read_tokens(history, true);
        return;
    }
    enter(history);
    if (history->work.capacity) grow(history, &history->work, BUSY_CAPACITY);
    leave(history);
}

void history_commit(struct history *history, const struct acceptance *launch) {
    uint64_t order = history_tick();
    enter(history);
    uint64_t end = history->work.end;
    for (uint64_t at = max_u64(history->submitted, history->work.oldest); at < end; at++) {
        work_at(history, at)->order = order;
    }
    if (launch && holds(&history->work, end - 1)) {
        struct work *work = work_at(history, end - 1);
        work->token = launch->token;
        if (launch->token.slot) set(&history->tokens_end, end);
        if (launch->kernel && launch->kernel->argument_size) keep_arguments(history, work, launch);
    }
    set(&history->last_order, order);
    set(&history->submitted, end);
    leave(history);
    if (launch && launch->token.slot && is_full(history)) make_room_for_next(history);
}

void history_void(struct history *history, uint64_t position) {
    enter(history);
    if (holds(&history->work, position)) work_at(history, position)->kind = WORK_NOTHING;
    leave(history);
}

bool history_can_still_fault(struct history *history) {
    enter(history);
    bool can_fault = history->finished < history->work.oldest;
    for (uint64_t at = history->finished; at < history->work.end && !can_fault; at++)
        can_fault = work_is_launch(work_at(history, at)) || work_at(history, at)->kind == WORK_COPY;
    leave(history);
    return can_fault;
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

/* Only work that has a call of its own was committed before the next began. */
static void note_proof(struct history *history) {
    if (!holds(&history->work, history->proven - 1)) return;
    const struct work *last = work_at(history, history->proven - 1);
    if (last->kind != WORK_NOTHING && last->kind != WORK_WAIT && last->order != UINT64_MAX)
        set(&history->proven_at, max_u64(history->proven_at, last->order));
}

/* Call it before `finished` grows to `end`. */
static void note_endings(struct history *history, uint64_t end, struct point awaited) {
    uint64_t first = history_first_unfinished(history);
    uint64_t at = end;
    for (size_t count = 0; at > first && count < ENDINGS_KEPT;) count += work_is_launch(work_at(history, --at));
    for (uint64_t now = history_tick(); at < end; at++) {
        const struct work *work = work_at(history, at);
        if (work_is_launch(work)) endings_add_launch(&history->endings, work, at, now);
    }
    if (awaited.history) endings_add_wait(&history->endings, (struct finished_wait){awaited, end - 1});
    set(&history->finished_at, ticks);
}

/* Moves the bound towards the position, but only past one wait. Returns what that one waited for. */
static struct point pass_one_wait(struct history *history, uint64_t position, bool proves) {
    struct point awaited = {0};
    _Atomic uint64_t *bound = bound_of(history, proves);
    enter(history);
    uint64_t at = max_u64(*bound, history->work.oldest);
    for (; at < min_u64(position, history->waits_end) && !awaited.history; at++) {
        if (work_at(history, at)->kind == WORK_WAIT) awaited = work_at(history, at)->awaited;
    }
    uint64_t end = awaited.history ? at : position;
    if (!proves) note_endings(history, end, awaited);
    set(bound, max_u64(*bound, end));
    if (proves) note_proof(history);
    leave(history);
    return awaited;
}

static void pass(struct point point, bool proves) {
    while (point.history && *bound_of(point.history, proves) < point.position)
        pass(pass_one_wait(point.history, point.position, proves), proves);
}

/* A graph's slot takes a system call to read. */
static bool is_time_to_check_graph(void) {
    enum { EVERY = 16 };
    static _Atomic uint64_t waits;
    uint64_t count = waits++;
    return count < EVERY || count % EVERY == 0;
}

/* A wait must not succeed before the last token that it covers has finished. The slots of a stream that has ended can
 * be another's by now. */
static void confirm(struct point point) {
    struct history *history = point.history;
    struct token token = {0};
    enter(history);
    set(&history->confirmed, max_u64(history->confirmed, point.position));
    uint64_t first = history_first_unfinished(history);
    for (uint64_t at = min_u64(point.position, history->tokens_end); at > first && !token.slot;)
        token = work_at(history, --at)->token;
    struct slot_reader reader = {.mapped = history_slots(history)};
    bool can_tell = token.kind == TOKEN_OF_KERNEL ? reader.mapped.first != 0 : is_time_to_check_graph();
    enum progress progress = can_tell ? progress_of(&reader, token) : PROGRESS_UNKNOWN;
    leave(history);
    if (progress == PROGRESS_QUEUED || progress == PROGRESS_RUNNING) progress_disagrees(token);
}

void history_finish(struct point point) {
    if (!point.history || point.history->confirmed >= point.position) return;
    confirm(point);
    pass(point, false);
}

void history_believe_token(struct point point) { pass(point, false); }

void history_finish_before(struct history *history, uint64_t order) {
    enter(history);
    uint64_t end = history->work.end;
    while (end > history->work.oldest && work_at(history, end - 1)->order > order) end--;
    bool is_known = end > history->work.oldest || (end == history->submitted && history->last_order <= order);
    leave(history);
    if (is_known) history_finish((struct point){history, end});
}

void history_check(struct history *history, uint64_t position) {
    enter(history);
    set(&history->checked, max_u64(history->checked, position));
    leave(history);
}

size_t history_get_endings(struct history *history, struct finished_launch launches[ENDINGS_KEPT]) {
    enter(history);
    size_t count = endings_get_launches(&history->endings, launches);
    leave(history);
    return count;
}

size_t history_get_awaited(struct history *history, uint64_t position, struct point awaited[AWAITED_MAX]) {
    enter(history);
    size_t count = endings_get_awaited(&history->endings, position, awaited);
    for (uint64_t at = history_first_unfinished(history); at < position && count < AWAITED_MAX; at++) {
        if (work_at(history, at)->kind == WORK_WAIT) awaited[count++] = work_at(history, at)->awaited;
    }
    leave(history);
    return count;
}

uint64_t history_last_ending(struct history *history) {
    enter(history);
    const struct endings *endings = &history->endings;
    uint64_t seen_at =
        endings->launch_count ? endings->launches[(endings->launch_count - 1) % ENDINGS_KEPT].seen_at : 0;
    leave(history);
    return seen_at;
}

void history_abandon(struct history *history) {
    enter(history);
    set(&history->checked, history->work.end);
    history->endings.launch_count = history->endings.wait_count = 0;
    history->mark = NULL;
    history->first_slot = history->last_slot = 0;
    set(&history->confirmed, history->work.end);
    set(&history->submitted, history->work.end);
    set(&history->finished, history->work.end);
    set(&history->proven, history->work.end);
    set(&history->proven_at, 0);
    leave(history);
    history_shrink(history);
}

NOINLINE uint64_t history_read_mark(struct history *history) {
    _Atomic uint32_t *mark = history->mark;
    if (!mark) return 0;
    uint32_t low_half = *mark;
    uint64_t end = history->work.end;
    if (history_mark_is_stale(history)) return history->marked_at;
    uint64_t position = end - min_u64((uint32_t)(end - low_half), end);
    pass((struct point){history, position}, false);
    if (needs.proof) pass((struct point){history, position}, true);
    return position;
}

/* Work that has started shows that all before it has finished, unless it overlaps. A graph's slot is not always its
 * own, so one that says "queued" does not end the reading. */
static struct front read_tokens(struct history *history, bool is_mapped) {
    struct front front = {UINT64_MAX, PROGRESS_UNKNOWN};
    uint64_t started = 0;
    uint64_t finished = 0;
    enter(history);
    struct slot_reader reader = {.mapped = is_mapped ? history_slots(history) : (struct slot_range){0}};
    uint64_t end = history->tokens_end;
    for (uint64_t at = max_u64(history_cleared(history), history->work.oldest); at < end && !front.progress; at++) {
        const struct work *work = work_at(history, at);
        enum progress progress = progress_of(&reader, work->token);
        if (progress == PROGRESS_FINISHED || (progress == PROGRESS_RUNNING && !work->overlaps)) started = at;
        if (progress == PROGRESS_FINISHED) finished = at + (work->token.kind != TOKEN_OF_PART);
        bool holds_stream = progress == PROGRESS_RUNNING || (progress == PROGRESS_QUEUED && work->kind == WORK_KERNEL);
        if (holds_stream && at >= history->finished) front = (struct front){at, progress};
    }
    leave(history);
    pass((struct point){history, max_u64(started, finished)}, false);
    if (needs.proof) pass((struct point){history, started}, true);
    return front;
}

NOINLINE struct front history_read_progress(struct history *history) {
    history_read_mark(history);
    bool has_tokens = progress_is_on && history->tokens_end > history_cleared(history);
    return has_tokens ? read_tokens(history, false) : (struct front){UINT64_MAX, PROGRESS_UNKNOWN};
}

void history_set_slots(struct history *history, struct slot_range range) {
    enter(history);
    history->first_slot = range.first;
    history->last_slot = range.last;
    leave(history);
}

struct token history_last_token(struct history *history) {
    struct work last;
    bool is_held = history_get(history, history_end(history) - 1, &last);
    bool ends_all = is_held && token_is_valid(last.token) && last.token.kind != TOKEN_OF_PART && !last.overlaps;
    return ends_all ? last.token : (struct token){0};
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
    if (is_held) memcpy(arguments, ring->items + (work->arguments_at & (ring->capacity - 1)), work->argument_size);
    leave(history);
    return is_held;
}
