#include "memory/watch.h"

#include <pthread.h>
#include <stdlib.h>

#include "core/coverage.h"
#include "core/fork_guard.h"
#include "core/lock.h"
#include "report/output.h"

enum { TAG_PARTING = 2, SIGNAL_FILLED = 0, SIGNAL_FREED = 1, SLOT_BYTES = WATCH_PAIR_BYTES / 2 };

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static int saved_cancel_state;

void watch_lock(void) {
    pthread_mutex_lock(&mutex);
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &saved_cancel_state);
}

void watch_unlock(void) {
    pthread_setcancelstate(saved_cancel_state, NULL);
    pthread_mutex_unlock(&mutex);
}

struct failed_start {
    int gpu, code;
};

static void warn(void *data) {
    const struct failed_start *failed = data;
    coverage_add_gap("the driver refused cudacheck's own kernels", "redzones, guards and uninit");
    output_warning("redzones, guards and uninit are off on GPU %d: setting up their kernels failed with %s",
                   failed->gpu, api_code_name(&api_functions[API_cuInit_0], failed->code));
}

/* Other codes say that the context is unfit for any work. */
static void start(struct watch *watch, struct context *context) {
    int code = scanner_start(&watch->scanner, context);
    if (code == CODE_SUCCESS) watch->state = WATCH_READY;
    if (code == CODE_SUCCESS || code == CODE_NO_CONTEXT || code == CODE_CONTEXT_DESTROYED ||
        code == CODE_SHUTTING_DOWN || api_code_is_sticky(code)) {
        return;
    }
    watch->state = WATCH_REFUSED;
    lock_run(warn, &(struct failed_start){context->gpu->index, code});
}

struct watch *watch_get(struct context *context) {
    if (!context || !context->gpu) return NULL;
    struct watch *watch = context->watch;
    if (watch && watch->state == WATCH_READY) return watch;
    watch_lock();
    if (!context->watch) context->watch = calloc(1, sizeof *watch);
    watch = context->watch;
    if (watch && watch->state == WATCH_UNTRIED) start(watch, context);
    watch_unlock();
    return watch && watch->state == WATCH_READY ? watch : NULL;
}

void watch_forget(struct watch *watch) {
    memset(watch->is_taken, 0, watch->pairs_end);
    watch->pairs_end = watch->pairs_taken = watch->parting = 0;
    watch->pending = watch->parted = NULL;
    watch->quarantine = (struct quarantine){0};
    watch->is_abandoned = false;
    watch->state = WATCH_UNTRIED;
}

/* The lowest, so that scans stay short. */
static uint32_t take_pair(struct watch *watch, struct padded *padded, uint32_t from) {
    uint32_t pair = (uint32_t)((bool *)memchr(watch->is_taken + from, false, WATCH_PAIRS - from) - watch->is_taken);
    watch->is_taken[pair] = true;
    watch->owners[pair] = padded;
    watch->pairs_taken++;
    watch->pairs_end = larger(watch->pairs_end, pair + 1);
    padded->pairs++;
    return pair;
}

bool watch_add(struct watch *watch, struct padded *padded) {
    if (watch->pairs_taken == WATCH_PAIRS) return false;
    padded->watch = watch;
    padded->context = watch->scanner.context;
    padded->pair = take_pair(watch, padded, 0);
    return true;
}

bool watch_add_inside(struct padded *padded) {
    struct watch *watch = padded->watch;
    size_t count = rounded_up(padded->block.size, WATCH_PAIR_BYTES) / WATCH_PAIR_BYTES;
    if (count > WATCH_PAIRS - watch->pairs_taken) return false;
    for (uint32_t last = padded->pair, from = 0; count > 0; count--) {
        last = from = watch->next_pair[last] = take_pair(watch, padded, from);
    }
    return true;
}

static void wait_until_quiet(const struct watch *watch) {
    double left = watch->is_abandoned ? watch->quiet_at - seconds_now() : 0;
    if (left > 0) sleep_for(left);
}

static void set_pair(struct watch *watch, uint32_t pair, uint64_t first, uint64_t second) {
    _Atomic uint64_t *slots = &watch->scanner.page->slots[2 * (size_t)pair];
    atomic_store_explicit(&slots[0], first, memory_order_relaxed);
    atomic_store_explicit(&slots[1], second, memory_order_relaxed);
}

static void arm_zones(const struct padded *padded, unsigned tag) {
    set_pair(padded->watch, padded->pair, slot_of(padded_part(padded, PART_FRONT), SLOT_ZONE, tag),
             slot_of(padded_part(padded, PART_BACK), SLOT_ZONE, tag));
}

static void arm_inside(const struct padded *padded) {
    struct watch *watch = padded->watch;
    struct span inside = padded_part(padded, PART_INSIDE);
    for (uint32_t i = 1, pair = padded->pair; i < padded->pairs; i++, inside.start += WATCH_PAIR_BYTES) {
        pair = watch->next_pair[pair];
        uint64_t middle = smaller(inside.start + SLOT_BYTES, inside.end);
        set_pair(watch, pair, slot_of((struct span){inside.start, middle}, SLOT_FREED, watch->tag),
                 slot_of((struct span){middle, smaller(middle + SLOT_BYTES, inside.end)}, SLOT_FREED, watch->tag));
    }
}

static size_t signal_of(const struct padded *padded, int which) { return 2 * (size_t)padded->pair + which; }

static void unlist(struct padded *padded) {
    struct padded **link = &padded->watch->pending;
    while (*link != padded) link = &(*link)->next_pending;
    *link = padded->next_pending;
}

void watch_remove(struct padded *padded) {
    struct watch *watch = padded->watch;
    struct scanner_page *page = watch->scanner.page;
    wait_until_quiet(watch);
    if (watch_is_pending(padded)) unlist(padded);
    for (uint32_t pair = padded->pair; padded->pairs > 0; padded->pairs--, pair = watch->next_pair[pair]) {
        set_pair(watch, pair, 0, 0);
        memset((void *)&page->results[2 * (size_t)pair], 0, 2 * sizeof *page->results);
        memset((void *)&page->signals[2 * (size_t)pair], 0, 2 * sizeof *page->signals);
        watch->is_taken[pair] = false;
        watch->pairs_taken--;
    }
    while (watch->pairs_end > 0 && !watch->is_taken[watch->pairs_end - 1]) watch->pairs_end--;
    watch->parting -= padded->is_parting;
    watch->front_pages -= padded->has_front_page;
    padded->watch = NULL;
}

/* `flag` is one of the block's two that say what it awaits. */
static void await(struct padded *padded, bool *flag) {
    if (!watch_is_pending(padded)) {
        padded->next_pending = padded->watch->pending;
        padded->watch->pending = padded;
    }
    *flag = true;
}

static bool signal_and_await(struct padded *padded, void *stream, int which) {
    struct scanner *scanner = &padded->watch->scanner;
    if (!scanner_signal(scanner, stream, signal_of(padded, which))) return false;
    watch_lock();
    await(padded, which == SIGNAL_FILLED ? &padded->awaits_fill : &padded->awaits_free);
    bool is_late = !stream && !scanner_wait(scanner) && scanner->gave_up_after > 0;
    watch_unlock();
    if (is_late) coverage_add_gap("the GPU was too busy to fill them at once", "early writes to some red zones");
    return true;
}

bool watch_fill_zones(struct padded *padded, void *stream) {
    struct fill zones[FILLS_AT_ONCE] = {{padded_part(padded, PART_FRONT), .pattern = PATTERN_ZONE},
                                        {padded_part(padded, PART_BACK), .pattern = PATTERN_ZONE}};
    return scanner_fill(&padded->watch->scanner, stream, zones) && signal_and_await(padded, stream, SIGNAL_FILLED);
}

bool watch_signal_free(struct padded *padded, void *stream, bool fills_inside) {
    struct fill inside[FILLS_AT_ONCE] = {{padded_part(padded, PART_INSIDE), .pattern = PATTERN_FREED}};
    if (fills_inside && !scanner_fill(&padded->watch->scanner, stream, inside)) return false;
    if (fills_inside) coverage_add_fill(FILL_FREED);
    return signal_and_await(padded, stream, SIGNAL_FREED);
}

/* Once it is pending, another thread may free the record. */
void watch_part_with(struct padded *padded, void *stream) {
    struct watch *watch = padded->watch;
    size_t first_slot = 2 * (size_t)padded->pair;
    size_t signal = signal_of(padded, SIGNAL_FREED);
    watch_lock();
    wait_until_quiet(watch);
    padded->is_parting = true;
    watch->parting++;
    arm_zones(padded, TAG_PARTING);
    await(padded, &padded->awaits_free);
    watch_unlock();
    scanner_scan(&watch->scanner, stream, first_slot, 2, TAG_PARTING);
    scanner_signal(&watch->scanner, stream, signal);
}

uint64_t watch_excess_in(const struct watch *watch, const void *pool) {
    uint64_t excess = 0;
    for (uint32_t pair = 0; pair < watch->pairs_end; pair++) {
        const struct padded *padded = watch->is_taken[pair] ? watch->owners[pair] : NULL;
        if (!padded || padded->pair != pair || padded->pool != pool || padded->is_parting || padded->is_guarded)
            continue;
        excess += padded->held.end - padded->held.start - (padded->is_freed ? 0 : padded->block.size);
    }
    return excess;
}

void watch_settle(struct watch *watch) {
    const _Atomic uint32_t *signals = watch->scanner.page->signals;
    for (struct padded **link = &watch->pending, *padded; (padded = *link);) {
        if (padded->awaits_fill && signals[signal_of(padded, SIGNAL_FILLED)]) {
            padded->awaits_fill = false;
            if (!padded->is_parting) arm_zones(padded, watch->tag);
        }
        if (padded->awaits_free && signals[signal_of(padded, SIGNAL_FREED)]) {
            padded->awaits_free = false;
            arm_inside(padded);
        }
        if (watch_is_pending(padded)) {
            link = &padded->next_pending;
            continue;
        }
        *link = padded->next_pending;
        if (!padded->is_parting) continue;
        padded->next_pending = watch->parted;
        watch->parted = padded;
    }
}

/* The scan stays queued, and will find no slot with its tag. */
static void abandon_scan(struct watch *watch) {
    _Atomic uint64_t *slots = watch->scanner.page->slots;
    watch->tag ^= 1;
    for (size_t i = 0; i < 2 * watch->pairs_end; i++) {
        if (slot_tag(slots[i]) != TAG_PARTING) slots[i] = slot_of(slot_span(slots[i]), slot_kind(slots[i]), watch->tag);
    }
    watch->is_abandoned = true;
    watch->quiet_at = seconds_now() + SCANNER_GRACE_SECONDS;
}

bool watch_scan(struct watch *watch) {
    if (watch->pairs_end == 0) return true;
    if (watch->is_abandoned && !scanner_wait(&watch->scanner)) return false;
    watch->is_abandoned = false;
    if (!scanner_scan(&watch->scanner, NULL, 0, 2 * watch->pairs_end, watch->tag)) return false;
    if (!scanner_wait(&watch->scanner)) abandon_scan(watch);
    return !watch->is_abandoned;
}

static bool is_damaged(const struct padded *padded) {
    return padded->damage[PART_FRONT].end || padded->damage[PART_INSIDE].end || padded->damage[PART_BACK].end;
}

struct padded **watch_take_damage(struct watch *watch, size_t *count) {
    struct scanner_page *page = watch->scanner.page;
    struct padded **damaged = page->found ? calloc(watch->pairs_taken + 1, sizeof(void *)) : NULL;
    *count = 0;
    if (!damaged) return NULL;
    page->found = 0;
    for (size_t slot = 0; slot < 2 * watch->pairs_end; slot++) {
        if (!page->results[slot] || !watch->is_taken[slot / 2]) continue;
        struct span changed = result_span(page->slots[slot], atomic_exchange(&page->results[slot], 0));
        struct padded *padded = watch->owners[slot / 2];
        if (!is_damaged(padded)) damaged[(*count)++] = padded;
        struct span *known = &padded->damage[slot / 2 != padded->pair ? PART_INSIDE
                                             : slot % 2               ? PART_BACK
                                                                      : PART_FRONT];
        *known =
            known->end ? (struct span){smaller(known->start, changed.start), larger(known->end, changed.end)} : changed;
    }
    return damaged;
}

static void renew(void) { mutex = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER; }

IN_FORKED_CHILD(renew)
