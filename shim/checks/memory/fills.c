#include "checks/memory/fills.h"

#include "process/coverage.h"
#include "stack/libraries.h"

static atomic_bool has_any; /* it is cleared under zone_table_lock, once they are done */

struct batch {
    struct scanner *scanner;
    struct fill fills[FILLS_AT_ONCE];
    size_t count;
    bool has_failed;
};

void fills_put_off(struct padded *padded, unsigned which) {
    if (!padded->unfilled) LIST_INSERT_HEAD(&padded->table->unfilled, padded, unfilled_link);
    padded->unfilled |= which;
    if (which & UNFILLED_FREED) padded->unfilled &= ~UNFILLED_FRESH;
    atomic_store_explicit(&has_any, true, memory_order_release);
}

static void launch(struct batch *batch) {
    if (batch->count) batch->has_failed |= !scanner_fill(batch->scanner, NULL, batch->fills, batch->count);
    batch->count = 0;
}

static void add(struct batch *batch, struct fill fill) {
    if (fill.span.start < fill.span.end) batch->fills[batch->count++] = fill;
    if (batch->count == FILLS_AT_ONCE) launch(batch);
}

static void add_all(struct batch *batch, const struct padded *padded, uint64_t cancelled) {
    struct span inside = padded_part(padded, PART_INSIDE);
    bool may_be_written = padded->unfilled & UNFILLED_FOR_LONG && libraries_write_unseen();
    if (padded->unfilled & UNFILLED_FRESH && cancelled && !may_be_written)
        add(batch, (struct fill){inside, PATTERN_UNWRITTEN, padded->pitch, padded->width, cancelled});
    if (padded->unfilled & UNFILLED_FREED) add(batch, (struct fill){inside, .pattern = PATTERN_FREED});
    if (!(padded->unfilled & UNFILLED_ZONES)) return;
    add(batch, (struct fill){padded_part(padded, PART_FRONT), .pattern = PATTERN_ZONE});
    add(batch, (struct fill){padded_part(padded, PART_BACK), .pattern = PATTERN_ZONE});
}

/* The program is about to use its fresh memory, so that fill is either done on return or called off. */
static void flush(struct zone_table *table) {
    struct padded *padded;
    unsigned all = 0;
    LIST_FOREACH(padded, &table->unfilled, unfilled_link) all |= padded->unfilled;
    uint64_t cancelled = all & UNFILLED_FRESH ? scanner_begin_fresh(&table->scanner) : 0;
    struct batch batch = {.scanner = &table->scanner};
    LIST_FOREACH(padded, &table->unfilled, unfilled_link) add_all(&batch, padded, cancelled);
    launch(&batch);
    bool is_done = cancelled ? scanner_end_fresh(&table->scanner) : scanner_wait(&table->scanner);
    while ((padded = LIST_FIRST(&table->unfilled))) zone_table_note_filled(padded, batch.has_failed, is_done);

    bool is_late = !is_done && table->scanner.gave_up_after > 0;
    if (all & UNFILLED_FREED && !batch.has_failed) coverage_add_fill(FILL_FREED);
    if (cancelled && is_done && !batch.has_failed) coverage_add_fill(FILL_FRESH);
    if (all & UNFILLED_FRESH && (!cancelled || is_late))
        coverage_add_gap("the GPU could not fill them in time", "uninit for some allocations");
    if (is_late) coverage_add_gap("the GPU was too busy to fill them at once", "early writes to some red zones");
    if (batch.has_failed) coverage_add_gap("their red zones could not be filled", SOME_ALLOCATIONS);
}

void fills_flush(void) {
    if (LIKELY(!has_any)) return;
    zone_table_lock();
    FOR_EACH_CONTEXT(context) {
        struct zone_table *table = zone_table_of(context);
        if (table && !LIST_EMPTY(&table->unfilled)) flush(table);
    }
    has_any = false;
    zone_table_unlock();
}

static void forget(void) { has_any = false; }

IN_FORKED_CHILD(forget)
