#include "checks/streams/host_memory.h"

#include <unistd.h>

#include "arch/abi.h"
#include "checks/streams/model.h"
#include "process/coverage.h"
#include "process/settings.h"
#include "process/watchpoint_faults.h"
#include "process/watchpoints.h"
#include "report/findings.h"
#include "report/lifetime.h"
#include "stack/libraries.h"
#include "state/allocation_calls.h"

#define SOME_ACCESSES "some of the host's accesses to pinned and managed memory"

/* For the thread that has the Python frames to get there too. */
static const double HEAD_START_SECONDS = 0.02;

enum { MANAGED_MAX = 32 };

static uintptr_t managed[MANAGED_MAX];
static size_t managed_count;
static bool has_more_managed;

/* A __managed__ variable is in no allocation. */
static bool is_managed_variable(const struct region *region, struct allocation *found) {
    *found = (struct allocation){.kind = ALLOCATION_MANAGED};
    return region->start >= (uintptr_t)getpagesize() && allocation_calls_ask_driver(region->start, found) &&
           found->on_host;
}

bool host_memory_is_shared(const struct region *region) {
    struct allocation found;
    if (!region->start) return true;
    if (!allocations_find(region->start, &found)) return is_managed_variable(region, &found);
    return found.on_host || found.kind == ALLOCATION_IPC;
}

static bool has_byte(const struct watchpoint *watchpoint, void *address) {
    return (uintptr_t)address - watchpoint->start < watchpoint->end - watchpoint->start;
}

/* A framework spreads a large tensor over its workers and the thread that runs the user's line. */
static void let_python_go_first(const struct python_stack *python) {
    static _Atomic double waited_at;
    if (!python || python_has_frames(python) || seconds_now() - waited_at < 1) return;
    sleep_for(HEAD_START_SECONDS);
    waited_at = seconds_now();
}

/* A handler of the program's can have interrupted malloc, which we need. */
static bool is_in_handler(const struct host_touch *touch) {
    struct raw_stack stack;
    const uintptr_t *slots[RAW_STACK_DEPTH];
    stack_capture_slots(&stack, NULL, slots);
    size_t signals = 0;
    for (size_t i = 0; i < stack.depth; i++) signals += !slots[i];
    return signals > (touch->instruction != 0);
}

/* One instruction that reads one place again and again is polling it. */
static void note_polling(const struct host_touch *touch, struct step *step) {
    static struct {
        uintptr_t instruction, address;
        uint64_t number;
    } last;
    bool repeats =
        !touch->writes && touch->instruction && last.instruction == touch->instruction && last.address == touch->start;
    if (repeats && steps_get(last.number)) steps_get(last.number)->act.polls = true;
    step->act.polls = repeats;
    last = (typeof(last)){touch->instruction, touch->start, step->number};
}

static void on_touch(const struct host_touch *touch) {
    if (is_in_handler(touch)) return;
    struct raw_stack stack;
    stack_capture_from(&stack, touch->instruction);
    struct act act = {touch->frees ? STEP_FREE : STEP_HOST,
                      .deed = {touch->function, {stack_keep(&stack), python_capture()}}};
    act.began = touch->began;
    let_python_go_first(act.deed.site.python);
    if (!model_try_enter()) return;
    uint64_t errors = findings_error_events();
    uint64_t found = pairs_found_at_once();
    struct step *step = model_add_hosts(
        &act, claim_of(touch->start, touch->end - touch->start, touch->writes ? TOUCH_WRITE : TOUCH_READ));
    if (step) note_polling(touch, step);
    if (pairs_found_at_once() > found) watchpoints_remove_if(has_byte, (void *)touch->start);
    bool must_halt = findings_error_events() > errors && settings()->halt != HALT_NEVER;
    model_leave(NULL);
    if (must_halt) lifetime_halt_at_once();
}

/* The pages at the ends of registered memory hold other data too, which the C library can hand to the kernel unseen. */
static void watch(const struct step *step, const struct claim *claim, const struct allocation *allocation) {
    uintptr_t page = (uintptr_t)getpagesize();
    uintptr_t start = max_u64(claim->region.start, allocation->start);
    uintptr_t end = min_u64(claim->region.end, allocation_end(allocation));
    struct watchpoint watchpoint = {
        start, end, start & -page, rounded_up(end, page), claim->touch != TOUCH_READ, step->number, step->timeline};
    if (start & ADDRESS_TAG)
        return coverage_add_gap("their pointers are tagged, and a fault's address is not", SOME_ACCESSES);
    if (allocation->kind == ALLOCATION_REGISTERED) {
        watchpoint.first_page = max_u64(watchpoint.first_page, rounded_up(allocation->start, page));
        watchpoint.end_page =
            max_u64(min_u64(watchpoint.end_page, allocation_end(allocation) & -page), watchpoint.first_page);
        if (start < watchpoint.first_page || end > watchpoint.end_page)
            coverage_add_gap("they share their pages with other data",
                             "the host's accesses to the ends of registered memory");
    }
    if (!watchpoint_faults_listen(on_touch))
        return coverage_add_gap("a handler of SIGSEGV or SIGTRAP has displaced ours", SOME_ACCESSES);
    if (!watchpoints_add(watchpoint))
        coverage_add_loss(1, "1024 ranges are watched, or the program protects such memory or does asynchronous I/O",
                          SOME_ACCESSES);
}

static bool can_protect(const struct allocation *allocation) {
    enum allocation_kind kind = allocation->kind;
    return (kind == ALLOCATION_PINNED || kind == ALLOCATION_REGISTERED || kind == ALLOCATION_MANAGED) &&
           !(libraries_of(allocation->allocated.native) & LIBRARY_VENDOR);
}

/* The allocation or the variable that starts there. */
static bool find_managed(uintptr_t start, struct allocation *found) {
    return (allocations_find(start, found) || is_managed_variable(&(struct region){.start = start}, found)) &&
           found->start == start && found->kind == ALLOCATION_MANAGED;
}

static void drop_freed_managed(void) {
    for (size_t i = managed_count; i-- > 0;) {
        if (!find_managed(managed[i], &(struct allocation){0})) managed[i] = managed[--managed_count];
    }
}

void host_memory_note_managed(uintptr_t start) {
    for (size_t i = 0; i < managed_count; i++) {
        if (managed[i] == start) return;
    }
    if (!find_managed(start, &(struct allocation){0})) return;
    if (managed_count == MANAGED_MAX) drop_freed_managed();
    has_more_managed |= managed_count == MANAGED_MAX;
    if (managed_count < MANAGED_MAX) managed[managed_count++] = start;
}

static void watch_managed(const struct step *step, const struct claim *claim) {
    struct allocation found;
    for (size_t i = managed_count; i-- > 0;) {
        if (!find_managed(managed[i], &found)) {
            managed[i] = managed[--managed_count];
        } else if (can_protect(&found)) {
            watch(step, claim, &found);
        }
    }
    if (has_more_managed)
        coverage_add_gap("only 32 managed allocations and variables are watched for a kernel that loads its pointers",
                         SOME_ACCESSES);
}

void host_memory_watch(const struct step *step) {
    if (step->waited_at || step->act.is_over || step->act.kind == STEP_ALLOCATE || step->act.kind == STEP_FREE) return;
    for (const struct claim *claim = step->claims; claim < step->claims + step->claim_count; claim++) {
        struct allocation found;
        if (claim->touch > TOUCH_ATOMIC) continue;
        if (!claim->region.start) watch_managed(step, claim);
        if (claim->is_elsewhere && is_managed_variable(&claim->region, &found)) watch(step, claim, &found);
        if (!claim->is_on_host) continue;
        for (uintptr_t at = claim->region.start;
             at < claim->region.end && allocations_find_lowest(at, claim->region.end, &found);
             at = allocation_end(&found)) {
            if (can_protect(&found)) watch(step, claim, &found);
        }
    }
}

static bool is_waited_for(const struct watchpoint *watchpoint, void *unused) {
    (void)unused;
    return watchpoint->owner <= ((const struct timeline *)watchpoint->group)->waited;
}

void host_memory_unwatch_waited(void) { watchpoints_remove_if(is_waited_for, NULL); }

void host_memory_count_losses(void) {
    uint64_t lost = watchpoint_faults_take_losses();
    if (lost) coverage_add_loss(lost, "their pages had many other accesses, or atomic ones", SOME_ACCESSES);
    uint64_t covered = watchpoints_take_covered();
    if (covered) coverage_add_loss(covered, "a call of another thread was using their pages", SOME_ACCESSES);
}
