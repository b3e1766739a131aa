/* The `leak` finding. A destructor may still try to free an allocation after its context has ended or CUDA has shut
 * down, so all leaks are reported last of all, at exit. */
#include <stdlib.h>

#include "checks/check.h"
#include "diagnose/memory_kinds.h"
#include "diagnose/phrase.h"
#include "process/coverage.h"
#include "process/fork_guard.h"
#include "process/lock.h"
#include "report/findings.h"
#include "report/lifetime.h"
#include "stack/libraries.h"
#include "stack/symbolize.h"
#include "state/sticky.h"
#include "util/map.h"
#include "util/scratch.h"
#include "util/text.h"

enum { FRAMES_SEARCHED = 12 };

static const char NO_EXIT[] = "the process ended without running its exit handlers";

/* The allocations of one site, and later of one place in the source. */
struct group {
    struct group *next;
    struct site site;
    uint8_t kind;
    bool has_other_kinds;
    bool is_live_at_exit; /* some are */
    uint64_t bytes, allocations;
    const char *ended_by; /* the call that ended the context of some, or null */
};

/* An allocation that is counted in its group for as long as no free names it. */
struct counted {
    struct group *group;
    size_t size;
};

/* All under the lock. */
static struct {
    struct map by_site, by_address;
    struct group *groups;
} state;

static atomic_bool is_armed;

static struct extension free_was_tried = {.of = RECORD_ALLOCATION, .size = sizeof(bool)};

struct gathering {
    const struct context *owner; /* or null for all */
    const char *ended_by;
};

static struct group *group_for(const struct allocation *allocation) {
    uint64_t key = site_hash(0, allocation->allocated);
    struct group *group = map_get(&state.by_site, key);
    if (group) return group;
    if (!(group = malloc(sizeof *group))) {
        coverage_add_loss(1, "memory ran out", "leaks of some allocations");
        return NULL;
    }
    *group = (struct group){.next = state.groups, .site = allocation->allocated, .kind = allocation->kind};
    state.groups = group;
    map_put(&state.by_site, key, group);
    return group;
}

static bool can_leak(enum allocation_kind kind) {
    return kind != ALLOCATION_REGISTERED && kind != ALLOCATION_IPC && kind != ALLOCATION_GRAPH;
}

static void gather(const struct allocation *allocation, void *data) {
    const struct gathering *gathering = data;
    if (!can_leak(allocation->kind)) return;
    if (gathering->owner && allocation->owner != gathering->owner) return;
    if (*(const bool *)extension_of(allocation, &free_was_tried)) return;
    struct group *group = group_for(allocation);
    if (!group) return;
    group->bytes += allocation->size;
    group->allocations++;
    if (gathering->ended_by) group->ended_by = gathering->ended_by;
    group->is_live_at_exit |= !gathering->ended_by;
    struct counted *counted = gathering->owner ? malloc(sizeof *counted) : NULL;
    if (!counted) return;
    *counted = (struct counted){group, allocation->size};
    free(map_take(&state.by_address, allocation->start));
    if (!map_put(&state.by_address, allocation->start, counted)) free(counted);
}

static void on_context_ended(const struct notice *notice) {
    if (!is_armed) return;
    const char *name = call_name(notice->call->outermost);
    lock_acquire();
    allocations_visit(gather, &(struct gathering){notice->context, strstr(name, "Release") ? NULL : name});
    lock_release();
}

static void note_try(const struct allocation *allocation, UNUSED void *data) {
    *(bool *)extension_of(allocation, &free_was_tried) = true;
}

/* What the program tried to free is no leak. */
static void on_result(const struct notice *notice) {
    const struct call *call = notice->call;
    if (!notice->has_failed || !is_armed || !glob_matches("cu@(da|Mem)@(Free?(Async|Host)|Unmap)", call_name(call)))
        return;
    uintptr_t address = call_word(call, 0);
    lock_acquire();
    struct counted *counted = map_take(&state.by_address, address);
    if (counted) {
        counted->group->bytes -= counted->size;
        counted->group->allocations--;
    } else {
        allocations_visit_one(address, note_try, NULL);
    }
    lock_release();
    free(counted);
}

static bool is_kept_on_purpose(struct site site) {
    const struct python_stack *python = site.python;
    if (libraries_of(site.native) & LIBRARY_KNOWN ||
        (python_has_frames(python) && python->frames[0]->origin == PYTHON_FRAMEWORK))
        return true;
    struct stack stack = stack_symbolize(site.native, FRAMES_SEARCHED);
    for (size_t i = 0; i < stack.count; i++) {
        if (library_has_pool(stack.frames[i].function)) return true;
    }
    return false;
}

/* A runtime that has shut down does not pass a destructor's free on to the driver. */
static bool can_be_judged(struct site site) {
    struct module module;
    if (!(libraries_of(site.native) & LIBRARY_HIDES_RUNTIME)) return true;
    bool is_loaded = !stack_is_stale(site.native) && libraries_caller(site.native, &module);
    coverage_add_gap("allocations were live at exit, but the frees of its static destructors cannot be seen",
                     "leaks in %s", is_loaded ? module_title(&module) : "a library that was unloaded");
    return false;
}

static struct finding finding_for(const struct group *group) {
    return (struct finding){
        .kind = kinds_name(KIND_LEAK), .severity = SEVERITY_WARNING, .stack = site_stack(group->site, NULL)};
}

struct sifting {
    struct group *group;
    struct map by_place;
};

/* Leaves the group empty if it is no leak, or if another now holds its allocations. */
static void sift(void *data) {
    struct sifting *sifting = data;
    struct group *group = sifting->group;
    if (!group->allocations || is_kept_on_purpose(group->site) || !can_be_judged(group->site)) {
        group->allocations = 0;
        return;
    }
    struct finding finding = finding_for(group);
    uint64_t place = findings_identify(&finding);
    struct group *known = map_get(&sifting->by_place, place);
    if (!known) {
        map_put(&sifting->by_place, place, group);
        return;
    }
    known->bytes += group->bytes;
    known->allocations += group->allocations;
    known->has_other_kinds |= group->kind != known->kind;
    known->is_live_at_exit |= group->is_live_at_exit;
    if (group->ended_by) known->ended_by = group->ended_by;
    group->allocations = 0;
}

static const char *end_of(const struct group *group) {
    if (!group->ended_by) return "exit";
    return group->is_live_at_exit ? scratch_printf("%s or at exit", group->ended_by) : group->ended_by;
}

static void add_finding(void *data) {
    const struct group *group = data;
    const struct memory_kind *kind = &memory_kinds[group->kind];
    struct finding finding = finding_for(group);
    finding.bytes = group->bytes;
    finding.allocations = group->allocations;
    finding.message = scratch_printf("%s of %s leaked", phrase_of_size(group->bytes).chars,
                                     group->has_other_kinds ? "memory of several kinds" : kind->words);
    finding.why =
        scratch_printf("%s %s here %s still live at %s", text_counted(group->allocations, "allocation", "allocations"),
                       memory_kind_verb(group->kind), group->allocations == 1 ? "was" : "were", end_of(group));
    finding.hint =
        scratch_printf("call %s once an allocation is no longer needed", group->has_other_kinds ? "the free of its kind"
                                                                         : kind->runtime_free   ? kind->runtime_free
                                                                                                : kind->driver_free);
    findings_add(&finding, (uintptr_t)group);
}

/* After a fault no allocation can be freed. */
static void report(void) {
    coverage_close_gap(NO_EXIT);
    if (sticky_is_standing()) {
        coverage_add_gap("a kernel faulted", "leaks");
        return;
    }
    lock_acquire();
    allocations_visit(gather, &(struct gathering){0});
    struct sifting sifting = {0};
    for (sifting.group = state.groups; sifting.group; sifting.group = sifting.group->next) lock_run(sift, &sifting);
    map_clear(&sifting.by_place);
    for (struct group *group = state.groups; group; group = group->next) {
        if (group->allocations) lock_run(add_finding, group);
    }
    lock_release();
}

static int on_allocate(struct op *op) {
    if (can_leak(op->allocation.kind) && !is_armed && !atomic_exchange(&is_armed, true)) {
        coverage_add_gap(NO_EXIT, "leaks");
        lifetime_call_at_exit(report);
    }
    return op_next(op);
}

static bool start(void) {
    extension_reserve(&free_was_tried);
    return true;
}

const struct check leaks_check = {
    .start = start,
    .on[OP_ALLOCATE] = on_allocate,
    .notify = {[NOTICE_RESULT] = on_result, [NOTICE_CONTEXT_ENDED] = on_context_ended},
};

static void forget(void) { memset(&state, 0, sizeof state); }

IN_FORKED_CHILD(forget)
