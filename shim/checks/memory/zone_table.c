#include "checks/memory/zone_table.h"

#include <pthread.h>
#include <stdlib.h>

#include "process/coverage.h"
#include "process/lock.h"
#include "process/mutex.h"
#include "report/output.h"
#include "state/extensions.h"

enum { TAG_PARTING = 2, SIGNAL_FILLED = 0, SIGNAL_FREED = 1, SLOT_BYTES = ZONE_TABLE_PAIR_BYTES / 2 };

STATIC_MUTEX(mutex, RANK_CHECK_WORK);
static int saved_cancel_state;

static struct extension tables = {.of = RECORD_CONTEXT, .size = sizeof(void *)};

static struct zone_table *_Atomic *place_in(const struct context *context) { return extension_of(context, &tables); }

void zone_table_start(void) { extension_reserve(&tables); }

struct zone_table *zone_table_of(const struct context *context) {
    return *place_in(context);
}

void zone_table_lock(void) {
    mutex_lock(&mutex);
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &saved_cancel_state);
}

void zone_table_unlock(void) {
    pthread_setcancelstate(saved_cancel_state, NULL);
    mutex_unlock(&mutex);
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
static void start(struct zone_table *table, struct context *context) {
    int code = scanner_start(&table->scanner, context);
    if (code == CODE_SUCCESS) table->state = ZONE_TABLE_READY;
    if (code == CODE_SUCCESS || code == CODE_NO_CONTEXT || code == CODE_CONTEXT_DESTROYED ||
        code == CODE_SHUTTING_DOWN || api_code_is_sticky(code)) {
        return;
    }
    table->state = ZONE_TABLE_REFUSED;
    lock_run(warn, &(struct failed_start){context->gpu->index, code});
}

struct zone_table *zone_table_get(struct context *context) {
    if (!context || !context->gpu) return NULL;
    struct zone_table *table = zone_table_of(context);
    if (table && table->state == ZONE_TABLE_READY) return table;
    zone_table_lock();
    if (!zone_table_of(context)) *place_in(context) = calloc(1, sizeof *table);
    table = zone_table_of(context);
    if (table && table->state == ZONE_TABLE_UNTRIED) start(table, context);
    zone_table_unlock();
    return table && table->state == ZONE_TABLE_READY ? table : NULL;
}

void zone_table_forget(struct zone_table *table) {
    memset(table->is_taken, 0, table->pairs_end);
    table->pairs_end = table->pairs_taken = table->parting = 0;
    table->pending = table->parted = NULL;
    table->quarantine = (struct quarantine){0};
    table->is_abandoned = false;
    table->has_lost_jobs = false;
    table->state = ZONE_TABLE_UNTRIED;
}

/* The lowest, so that scans stay short. */
static uint32_t take_pair(struct zone_table *table, struct padded *padded, uint32_t from) {
    uint32_t pair =
        (uint32_t)((bool *)memchr(table->is_taken + from, false, ZONE_TABLE_PAIRS - from) - table->is_taken);
    table->is_taken[pair] = true;
    table->owners[pair] = padded;
    table->pairs_taken++;
    table->pairs_end = max_u64(table->pairs_end, pair + 1);
    padded->pairs++;
    return pair;
}

bool zone_table_add(struct zone_table *table, struct padded *padded) {
    if (table->pairs_taken == ZONE_TABLE_PAIRS) return false;
    padded->table = table;
    padded->context = table->scanner.context;
    padded->pair = take_pair(table, padded, 0);
    return true;
}

bool zone_table_add_inside(struct padded *padded) {
    struct zone_table *table = padded->table;
    size_t count = rounded_up(padded->allocation.size, ZONE_TABLE_PAIR_BYTES) / ZONE_TABLE_PAIR_BYTES;
    if (count > ZONE_TABLE_PAIRS - table->pairs_taken) return false;
    for (uint32_t last = padded->pair, from = 0; count > 0; count--) {
        last = from = table->next_pair[last] = take_pair(table, padded, from);
    }
    return true;
}

static void wait_until_quiet(const struct zone_table *table) {
    double left = table->is_abandoned ? table->quiet_at - seconds_now() : 0;
    if (left > 0) sleep_for(left);
}

static void set_pair(struct zone_table *table, uint32_t pair, uint64_t first, uint64_t second) {
    _Atomic uint64_t *slots = &table->scanner.page->slots[2 * (size_t)pair];
    atomic_store_explicit(&slots[0], first, memory_order_relaxed);
    atomic_store_explicit(&slots[1], second, memory_order_relaxed);
}

static void arm_zones(const struct padded *padded, unsigned tag) {
    set_pair(padded->table, padded->pair, slot_of(padded_part(padded, PART_FRONT), SLOT_ZONE, tag),
             slot_of(padded_part(padded, PART_BACK), SLOT_ZONE, tag));
}

void zone_table_arm(const struct padded *padded) { arm_zones(padded, padded->table->tag); }

static void arm_inside(const struct padded *padded) {
    struct zone_table *table = padded->table;
    struct span inside = padded_part(padded, PART_INSIDE);
    for (uint32_t i = 1, pair = padded->pair; i < padded->pairs; i++, inside.start += ZONE_TABLE_PAIR_BYTES) {
        pair = table->next_pair[pair];
        uint64_t middle = min_u64(inside.start + SLOT_BYTES, inside.end);
        set_pair(table, pair, slot_of((struct span){inside.start, middle}, SLOT_FREED, table->tag),
                 slot_of((struct span){middle, min_u64(middle + SLOT_BYTES, inside.end)}, SLOT_FREED, table->tag));
    }
}

static size_t signal_of(const struct padded *padded, int which) { return 2 * (size_t)padded->pair + which; }

static void unlist(struct padded *padded) {
    struct padded **link = &padded->table->pending;
    while (*link != padded) link = &(*link)->next_pending;
    *link = padded->next_pending;
}

void zone_table_remove(struct padded *padded) {
    struct zone_table *table = padded->table;
    struct scanner_page *page = table->scanner.page;
    wait_until_quiet(table);
    if (zone_table_is_pending(padded)) unlist(padded);
    if (padded->unfilled) LIST_REMOVE(padded, unfilled_link);
    padded->unfilled = 0;
    for (uint32_t pair = padded->pair; padded->pairs > 0; padded->pairs--, pair = table->next_pair[pair]) {
        set_pair(table, pair, 0, 0);
        memset((void *)&page->results[2 * (size_t)pair], 0, 2 * sizeof *page->results);
        memset((void *)&page->signals[2 * (size_t)pair], 0, 2 * sizeof *page->signals);
        table->is_taken[pair] = false;
        table->pairs_taken--;
    }
    while (table->pairs_end > 0 && !table->is_taken[table->pairs_end - 1]) table->pairs_end--;
    table->parting -= padded->is_parting;
    table->front_pages -= padded->has_front_page;
    table->costly_bytes -= padded->costly_bytes;
    padded->table = NULL;
}

/* `flag` is one of the allocation's two that say what it awaits. */
static void await(struct padded *padded, bool *flag) {
    if (!zone_table_is_pending(padded)) {
        padded->next_pending = padded->table->pending;
        padded->table->pending = padded;
    }
    *flag = true;
}

void zone_table_note_filled(struct padded *padded, bool has_failed, bool is_done) {
    struct scanner *scanner = &padded->table->scanner;
    bool has_zones = !has_failed && padded->unfilled & UNFILLED_ZONES;
    bool has_inside = !has_failed && padded->unfilled & UNFILLED_FREED;
    LIST_REMOVE(padded, unfilled_link);
    padded->unfilled = 0;
    if (is_done && has_zones) zone_table_arm(padded);
    if (is_done && has_inside) arm_inside(padded);
    if (!is_done && has_zones && scanner_signal(scanner, NULL, signal_of(padded, SIGNAL_FILLED)))
        await(padded, &padded->awaits_fill);
    if (!is_done && has_inside && scanner_signal(scanner, NULL, signal_of(padded, SIGNAL_FREED)))
        await(padded, &padded->awaits_free);
}

static bool signal_and_await(struct padded *padded, void *stream, int which) {
    if (!scanner_signal(&padded->table->scanner, stream, signal_of(padded, which))) return false;
    zone_table_lock();
    await(padded, which == SIGNAL_FILLED ? &padded->awaits_fill : &padded->awaits_free);
    zone_table_unlock();
    return true;
}

bool zone_table_fill_in_order(struct padded *padded, void *stream, bool fills_inside) {
    struct fill fills[FILLS_AT_ONCE] = {{padded_part(padded, PART_FRONT), .pattern = PATTERN_ZONE},
                                        {padded_part(padded, PART_BACK), .pattern = PATTERN_ZONE},
                                        {padded_part(padded, PART_INSIDE), .pattern = PATTERN_UNWRITTEN}};
    if (!scanner_fill(&padded->table->scanner, stream, fills, 2 + fills_inside)) return false;
    if (fills_inside) coverage_add_fill(FILL_FRESH);
    return signal_and_await(padded, stream, SIGNAL_FILLED);
}

bool zone_table_signal_free(struct padded *padded, void *stream, bool fills_inside) {
    struct fill inside[FILLS_AT_ONCE] = {{padded_part(padded, PART_INSIDE), .pattern = PATTERN_FREED}};
    if (fills_inside && !scanner_fill(&padded->table->scanner, stream, inside, 1)) return false;
    if (fills_inside) coverage_add_fill(FILL_FREED);
    return signal_and_await(padded, stream, SIGNAL_FREED);
}

/* Once it is pending, another thread may free the record. */
void zone_table_part_with(struct padded *padded, void *stream) {
    struct zone_table *table = padded->table;
    size_t first_slot = 2 * (size_t)padded->pair;
    size_t signal = signal_of(padded, SIGNAL_FREED);
    zone_table_lock();
    wait_until_quiet(table);
    padded->is_parting = true;
    table->parting++;
    arm_zones(padded, TAG_PARTING);
    await(padded, &padded->awaits_free);
    zone_table_unlock();
    scanner_scan(&table->scanner, stream, first_slot, 2, TAG_PARTING);
    scanner_signal(&table->scanner, stream, signal);
}

uint64_t zone_table_excess_in(const struct zone_table *table, const void *pool) {
    uint64_t excess = 0;
    for (uint32_t pair = 0; pair < table->pairs_end; pair++) {
        const struct padded *padded = table->is_taken[pair] ? table->owners[pair] : NULL;
        if (!padded || padded->pair != pair || padded->pool != pool || padded->is_parting || padded->is_guarded)
            continue;
        excess += padded->held.end - padded->held.start - (padded->is_freed ? 0 : padded->allocation.size);
    }
    return excess;
}

void zone_table_settle(struct zone_table *table) {
    const _Atomic uint32_t *signals = table->scanner.page->signals;
    for (struct padded **link = &table->pending, *padded; (padded = *link);) {
        if (padded->awaits_fill && signals[signal_of(padded, SIGNAL_FILLED)]) {
            padded->awaits_fill = false;
            if (!padded->is_parting) arm_zones(padded, table->tag);
        }
        if (padded->awaits_free && signals[signal_of(padded, SIGNAL_FREED)]) {
            padded->awaits_free = false;
            arm_inside(padded);
        }
        if (zone_table_is_pending(padded)) {
            link = &padded->next_pending;
            continue;
        }
        *link = padded->next_pending;
        if (!padded->is_parting) continue;
        padded->next_pending = table->parted;
        table->parted = padded;
    }
}

/* The scan stays queued, and will find no slot with its tag. */
static void abandon_scan(struct zone_table *table) {
    _Atomic uint64_t *slots = table->scanner.page->slots;
    table->tag ^= 1;
    for (size_t i = 0; i < 2 * table->pairs_end; i++) {
        if (slot_tag(slots[i]) != TAG_PARTING) slots[i] = slot_of(slot_span(slots[i]), slot_kind(slots[i]), table->tag);
    }
    table->is_abandoned = true;
    table->quiet_at = seconds_now() + SCANNER_GRACE_SECONDS;
}

bool zone_table_scan(struct zone_table *table) {
    if (table->pairs_end == 0) return true;
    if (table->is_abandoned && !scanner_wait(&table->scanner)) return false;
    table->is_abandoned = false;
    if (!scanner_scan(&table->scanner, NULL, 0, 2 * table->pairs_end, table->tag)) return false;
    if (!scanner_wait(&table->scanner)) abandon_scan(table);
    return !table->is_abandoned;
}

static bool is_damaged(const struct padded *padded) {
    return padded->damage[PART_FRONT].end || padded->damage[PART_INSIDE].end || padded->damage[PART_BACK].end;
}

struct padded **zone_table_take_damage(struct zone_table *table, size_t *count) {
    struct scanner_page *page = table->scanner.page;
    struct padded **damaged = page->found ? calloc(table->pairs_taken + 1, sizeof(void *)) : NULL;
    *count = 0;
    if (!damaged) return NULL;
    page->found = 0;
    for (size_t slot = 0; slot < 2 * table->pairs_end; slot++) {
        if (!page->results[slot] || !table->is_taken[slot / 2]) continue;
        struct span changed = result_span(page->slots[slot], atomic_exchange(&page->results[slot], 0));
        struct padded *padded = table->owners[slot / 2];
        if (!is_damaged(padded)) damaged[(*count)++] = padded;
        span_join(&padded->damage[slot / 2 != padded->pair ? PART_INSIDE : slot % 2 ? PART_BACK : PART_FRONT], changed);
    }
    return damaged;
}
