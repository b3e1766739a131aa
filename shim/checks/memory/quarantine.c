#include "checks/memory/quarantine.h"

#include <stdlib.h>

#include "checks/memory/guards.h"
#include "process/driver.h"
#include "state/own_calls.h"

/* Each scan reads all of it. A full one is cut by a quarter, so that not every free needs a scan. */
enum { BYTES_MAX = 32 << 20, PAIRS_MAX = BYTES_MAX / ZONE_TABLE_PAIR_BYTES, PAIRS_AFTER_CUT = PAIRS_MAX / 4 * 3 };

/* A guarded allocation faults once it is unmapped. */
static bool is_brief(const struct padded *padded) { return padded->pairs == 1 || padded->is_guarded; }

/* Another process may still have an exported allocation open. */
bool quarantine_make_room(struct padded *padded) {
    const struct quarantine *quarantine = &padded->table->quarantine;
    bool has_room = quarantine->pairs <= PAIRS_MAX || quarantine->oldest == quarantine->newest;
    return has_room && padded->allocation.size <= BYTES_MAX && !padded->is_exported && zone_table_add_inside(padded);
}

void quarantine_add(struct padded *padded) {
    struct quarantine *quarantine = &padded->table->quarantine;
    padded->next_freed = NULL;
    *(quarantine->oldest ? &quarantine->newest->next_freed : &quarantine->oldest) = padded;
    quarantine->newest = padded;
    quarantine->pairs += padded->pairs;
    quarantine->brief += is_brief(padded);
    padded->table->costly_bytes -= padded->costly_bytes; /* now that can be given back */
    padded->costly_bytes = 0;
}

static bool must_go(const struct padded *padded, bool takes_all, bool cuts) {
    return !zone_table_is_pending(padded) && (takes_all || is_brief(padded) || (cuts && padded->next_freed));
}

bool quarantine_is_due(const struct zone_table *table, bool takes_all) {
    const struct quarantine *quarantine = &table->quarantine;
    bool is_full = quarantine->pairs > PAIRS_MAX;
    if (!takes_all && !is_full && !quarantine->brief) return false;
    for (const struct padded *padded = quarantine->oldest; padded; padded = padded->next_freed) {
        if (must_go(padded, takes_all, is_full)) return true;
    }
    return false;
}

static void take_out(struct quarantine *quarantine, struct padded *padded) {
    quarantine->pairs -= padded->pairs;
    quarantine->brief -= is_brief(padded);
    zone_table_remove(padded);
    padded_remove(padded);
}

struct padded *quarantine_take_for(const struct padded *freed) {
    struct quarantine *quarantine = &freed->table->quarantine;
    struct padded *oldest = quarantine->oldest;
    size_t pairs = freed->pairs + rounded_up(freed->allocation.size, ZONE_TABLE_PAIR_BYTES) / ZONE_TABLE_PAIR_BYTES;
    if (quarantine->pairs + pairs <= PAIRS_MAX || freed->allocation.size > BYTES_MAX || !oldest ||
        !oldest->allocation.owner || oldest->is_guarded || zone_table_is_pending(oldest)) {
        return NULL;
    }
    quarantine->oldest = oldest->next_freed;
    if (!quarantine->oldest) quarantine->newest = NULL;
    take_out(quarantine, oldest);
    oldest->next_freed = NULL;
    return oldest;
}

struct padded *quarantine_take(struct zone_table *table, bool takes_all, struct padded *taken) {
    struct quarantine *quarantine = &table->quarantine;
    bool is_full = quarantine->pairs > PAIRS_MAX;
    quarantine->newest = NULL;
    for (struct padded **link = &quarantine->oldest, *padded; (padded = *link);) {
        if (!must_go(padded, takes_all, is_full && quarantine->pairs > PAIRS_AFTER_CUT)) {
            quarantine->newest = padded;
            link = &padded->next_freed;
            continue;
        }
        *link = padded->next_freed;
        take_out(quarantine, padded);
        padded->next_freed = taken;
        taken = padded;
    }
    return taken;
}

/* cuMemFree waits for the whole context, and a pool goes on counting an allocation that it frees. A pool gives memory
 * up only at a wait. */
static void give_back(const struct padded *padded, bool may_wait) {
    void *stream = zone_table_of(padded->context)->scanner.stream;
    bool is_queued = !may_wait || padded->pool;
    struct own_calls calls;
    if (own_calls_enter(&calls, padded->context)) {
        if (is_queued) DRIVER(cuMemFreeAsync, padded->held.start, stream);
        own_calls_allow();
        if (!is_queued) DRIVER(cuMemFree_v2, padded->held.start);
        if (is_queued && may_wait) DRIVER(cuStreamSynchronize, stream);
        own_calls_hold_off();
    }
    own_calls_leave(&calls);
}

void quarantine_release(struct padded *taken, const struct context *may_wait_for) {
    for (struct padded *padded; (padded = taken); free(padded)) {
        taken = padded->next_freed;
        if (padded->is_guarded) {
            guards_unmap(padded);
        } else {
            give_back(padded, padded->context == may_wait_for);
        }
    }
}
