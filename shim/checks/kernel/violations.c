#include "checks/kernel/violations.h"

#include <stdlib.h>

#include "blame/suspects.h"
#include "checks/kernel/batches.h"
#include "checks/kernel/echoes.h"
#include "checks/kernel/launches.h"
#include "checks/kernel/mistakes.h"
#include "checks/kernel/objects.h"
#include "checks/kernel/out_of_bounds.h"
#include "checks/kernel/pressure.h"
#include "checks/kernel/repeats.h"
#include "process/coverage.h"
#include "process/lock.h"
#include "state/sticky.h"

enum { REMEMBERED = 128, WAIT_SECONDS = 5 };

#define SOME_MISTAKES "some mistakes inside kernels"

struct remembered {
    struct violation violation;
    struct checked_launch launch;
    struct verdict verdict; /* its twin is null once that is gone */
    uint64_t key;
    bool writes;
    bool is_fatal; /* its pointer leads nowhere, or a fault came with it */
};

/* Other checks ask for news under their own locks, so it is only ever waited for within a limit. */
STATIC_MUTEX(mutex, RANK_CHECK_WORK);

static struct remembered *remembered; /* under the lock */
static size_t remembered_count;

struct collection {
    const struct call *call;
    bool has_faulted;
    struct device *device;
    struct failure noticed;
};

/* Returns false if this launch has been counted for the same finding. */
static bool remember(const struct verdict *verdict, bool has_faulted) {
    uint64_t key = out_of_bounds_key(verdict);
    struct bounds bounds = verdict->violation->bounds;
    bool writes = verdict->site->op != ACCESS_READ;
    lock_acquire();
    if (!remembered) remembered = calloc(REMEMBERED, sizeof *remembered);
    struct remembered *kept = NULL;
    bool is_new = true;
    for (size_t i = 0; remembered && i < min_u64(remembered_count, REMEMBERED); i++) {
        if (remembered[i].key != key) continue;
        is_new &= remembered[i].launch.number != verdict->launch->number;
        if (remembered[i].writes == writes && remembered[i].verdict.may_fault == verdict->may_fault &&
            remembered[i].launch.stream == verdict->launch->stream) {
            kept = &remembered[i];
        }
    }
    if (remembered && !kept) kept = &remembered[remembered_count++ % REMEMBERED];
    if (kept) {
        *kept = (struct remembered){
            *verdict->violation, *verdict->launch, *verdict, key, writes, has_faulted || bounds.low == bounds.high};
        kept->verdict.violation = &kept->violation;
        kept->verdict.launch = &kept->launch;
    }
    lock_release();
    return is_new;
}

static const struct failure *noticed_by(struct collection *collection, bool is_error) {
    if (collection->call && !collection->noticed.call) {
        collection->noticed.call = collection->call->outermost;
        failure_capture(&collection->noticed);
    }
    if (collection->call && is_error) collection->call->outermost->found_error = true;
    return &collection->noticed;
}

static void judge_bounds(struct collection *collection, const struct sighting *sighting) {
    const struct violation *violation = &sighting->violation;
    struct verdict verdict = {
        .violation = violation, &sighting->twin->rewritten.sites[violation->site], sighting->twin, &sighting->launch};
    verdict_reach(&verdict, collection->device->heap, collection->has_faulted);
    bool is_open = verdict.kind == VERDICT_STRAY && verdict.site->is_guess && !collection->has_faulted;
    if (verdict.kind == VERDICT_UNTRACED || is_open)
        coverage_add_gap("their pointers could not be traced to one object", "some accesses inside kernels");
    if (verdict.kind > VERDICT_STRAY) echoes_note_overrun(&verdict);
    if (verdict.kind >= VERDICT_STRAY && remember(&verdict, collection->has_faulted) && verdict.kind != VERDICT_STRAY)
        out_of_bounds_report(&verdict, noticed_by(collection, true), sighting->gpu);
}

static void report_mistake(struct collection *collection, const struct sighting *sighting) {
    mistakes_report(sighting, noticed_by(collection, mistakes_kind(sighting) != KIND_NAN));
}

static void judge(struct collection *collection, const struct violation *violation) {
    lock_acquire();
    struct twin *twin = twin_numbered(violation->twin);
    lock_release();
    struct sighting sighting = {*violation, twin, .gpu = collection->device->context->gpu};
    enum violation_kind kind = sighting_kind(&sighting);
    if (!twin || kind >= VIOLATION_KINDS || (!kind && violation->site >= twin->rewritten.site_count))
        return coverage_add_loss(1, "their kernels were unloaded first", SOME_MISTAKES);
    if (kind == VIOLATION_SAME_VALUES || mistakes_kind(&sighting) == KIND_SHARED_RACE) repeats_distrust(twin);
    if (kind == VIOLATION_SAME_VALUES) return;
    bool is_known =
        (violation->launch & NUMBER_OF_NODE ? batches_find : launches_find)(violation->launch, &sighting.launch);
    if (!is_known || sighting.launch.twin != twin->number)
        sighting.launch =
            (struct checked_launch){violation->launch, twin->number, twin->kernel, .clock = history_clock()};
    if (kind == VIOLATION_BOUNDS) {
        judge_bounds(collection, &sighting);
    } else if (echoes_take(&sighting)) {
        report_mistake(collection, &sighting);
    }
}

static int by_sequence(const void *left, const void *right) {
    int32_t difference =
        (int32_t)(((const struct violation *)left)->sequence - ((const struct violation *)right)->sequence);
    return (difference > 0) - (difference < 0);
}

static void empty_mailbox(struct collection *collection, struct mailbox *mailbox) {
    static struct violation *taken;
    if (!taken && !(taken = malloc(sizeof mailbox->slots))) return;
    mailbox->has_news = 0;
    size_t count = 0;
    for (size_t slot = 0; slot < MAILBOX_SLOTS; slot++) {
        if (!atomic_load_explicit(&mailbox->is_full[slot], memory_order_acquire)) continue;
        taken[count++] = mailbox->slots[slot];
        mailbox->is_full[slot] = 0;
    }
    uintptr_t stray = atomic_exchange(&mailbox->stray, 0);
    if (stray) echoes_note_stray_write(stray);
    qsort(taken, count, sizeof *taken, by_sequence);
    for (size_t i = 0; i < count; i++) judge(collection, &taken[i]);
    if (mailbox->has_lost || mailbox->lacked_slots) repeats_distrust(NULL);
    if (atomic_exchange(&mailbox->has_lost, 0)) coverage_add_loss(1, "too many came at once", SOME_MISTAKES);
    if (atomic_exchange(&mailbox->lacked_slots, 0))
        coverage_add_gap("more blocks ran at once than had memory for it", "races in the shared memory of some blocks");
}

static bool has_news(const struct device *device) {
    return device->mailbox && (device->mailbox->has_news || device->mailbox->stray);
}

/* Another thread may have taken the news and not yet reported it. */
static atomic_int collectors;

static void empty_mailboxes(struct collection *collection) {
    FOR_EACH_CONTEXT(context) {
        collection->device = device_of(context);
        if (has_news(collection->device)) empty_mailbox(collection, collection->device->mailbox);
    }
}

COLD static void collect(const struct call *call, bool has_faulted, bool is_last) {
    collectors++;
    if (mutex_lock_within(&mutex, WAIT_SECONDS)) {
        static struct collection collection;
        int cancel_state;
        pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
        collection = (struct collection){call, .has_faulted = has_faulted || sticky_is_standing()};
        empty_mailboxes(&collection);
        echoes_ripen(is_last || collection.has_faulted);
        if (echoes_are_held()) empty_mailboxes(&collection);
        for (struct sighting sighting; echoes_release(&sighting);) report_mistake(&collection, &sighting);
        pthread_setcancelstate(cancel_state, NULL);
        mutex_unlock(&mutex);
    }
    collectors--;
}

bool violations_are_due(void) {
    bool is_due = echoes_are_held();
    FOR_EACH_CONTEXT(context) is_due |= has_news(device_of(context));
    return is_due;
}

bool violations_are_read(void) { return !violations_are_due() && !collectors; }

void violations_collect(const struct call *call, bool has_faulted) {
    if (UNLIKELY(!violations_are_read())) collect(call, has_faulted, false);
}

void violations_collect_last(const struct call *call) {
    if (!violations_are_read()) collect(call, false, true);
}

void violations_retire(struct twin *twin) {
    violations_collect_last(NULL);
    mutex_lock(&mutex);
    lock_acquire();
    for (size_t i = 0; i < min_u64(remembered_count, REMEMBERED); i++) {
        if (remembered[i].verdict.twin == twin) remembered[i].verdict.twin = NULL;
    }
    lock_release();
    twin_free(twin);
    mutex_unlock(&mutex);
}

static bool may_be(const struct checked_launch *launch, const struct suspect *suspect) {
    bool is_same_place = launch->in_graph ? suspect->in_graph : site_equal(suspect->work.site, launch->site);
    return suspect->work.kernel == launch->kernel && suspect->stream == launch->stream && is_same_place;
}

static bool is_among(const struct checked_launch *launch, const struct suspects *suspects) {
    for (size_t i = 0; i < suspects->count; i++) {
        if (may_be(launch, &suspects->items[i])) return true;
    }
    return false;
}

/* Any other stray address can be memory that we do not track. */
static bool saw_fault(const struct suspect *suspect) {
    for (size_t i = 0; i < min_u64(remembered_count, REMEMBERED); i++) {
        const struct verdict *verdict = &remembered[i].verdict;
        bool is_null = verdict->space == SPACE_GLOBAL && (uint64_t)verdict->address < NULL_PAGE_END;
        if (is_null && verdict->kind == VERDICT_STRAY && verdict->twin && may_be(verdict->launch, suspect)) return true;
    }
    return false;
}

/* A wild write can land in the kernel's own code. In shared memory, a high address names another block of a cluster. */
static bool can_cause(const struct remembered *access, int code) {
    return access->verdict.may_fault &&
           (code == CODE_ILLEGAL_ADDRESS || code == CODE_WRONG_ADDRESS_SPACE || code == CODE_STACK ||
            (code == CODE_ILLEGAL_INSTRUCTION &&
             (access->verdict.space == SPACE_SHARED || (access->writes && access->verdict.space == SPACE_GLOBAL))));
}

/* A stray access is no finding by itself, but gives the fault's its line. */
static bool knows_fault(const struct suspects *suspects, struct finding *finding) {
    const struct remembered *stray = NULL;
    for (size_t i = 0; finding->error.code == CODE_ILLEGAL_INSTRUCTION && i < suspects->count; i++) {
        if (echoes_know_barrier(suspects->items[i].work.kernel)) return true;
    }
    for (size_t i = 0; i < min_u64(remembered_count, REMEMBERED); i++) {
        const struct remembered *each = &remembered[i];
        if (!can_cause(each, finding->error.code) || !is_among(&each->launch, suspects)) continue;
        if (each->verdict.kind != VERDICT_STRAY) return true;
        if (each->is_fatal && each->verdict.twin && !stray) stray = each;
    }
    if (stray && finding->certain) out_of_bounds_locate(&stray->verdict, finding);
    return false;
}

static bool has_unchecked_suspect(const struct suspects *suspects) {
    for (size_t i = 0; i < suspects->count; i++) {
        const struct suspect *suspect = &suspects->items[i];
        if (suspect->points_there && !twin_exists_for(suspect->work.kernel)) return true;
    }
    return false;
}

/* A launch is reported for its first bad write of a line, and its others can land around any allocation. */
static bool knows_write(const struct suspects *suspects) {
    for (size_t i = 0; i < min_u64(remembered_count, REMEMBERED); i++) {
        const struct remembered *each = &remembered[i];
        if (!each->writes || each->verdict.kind == VERDICT_STRAY || each->verdict.space != SPACE_GLOBAL) continue;
        if (!is_among(&each->launch, suspects)) continue;
        if (each->verdict.allocation.allocation.start == suspects->write->start || !has_unchecked_suspect(suspects))
            return true;
    }
    return false;
}

const struct diagnoser violations_diagnoser = {
    .overhead = pressure_overhead, .saw_fault = saw_fault, .knows_fault = knows_fault, .knows_write = knows_write};

static void forget(void) {
    remembered_count = 0;
    collectors = 0;
}

IN_FORKED_CHILD(forget)
