#include "blame/suspects.h"

#include <stdlib.h>

#include "process/module.h"
#include "stack/libraries.h"
#include "state/allocations.h"
#include "state/graph_marks.h"
#include "state/graphs.h"
#include "state/peers.h"
#include "state/probes.h"
#include "util/hash.h"
#include "util/scratch.h"

enum { SUSPECTS_MAX = 2048, SLOTS = 2 * SUSPECTS_MAX };

static bool is_same(const struct suspect *a, const struct suspect *b) {
    return a->work.kind == b->work.kind && a->work.kernel == b->work.kernel && a->stream == b->stream &&
           a->in_graph == b->in_graph && site_equal(a->graph_site, b->graph_site) &&
           site_equal(a->work.site, b->work.site) && memcmp(&a->work.shape, &b->work.shape, sizeof a->work.shape) == 0;
}

static uint16_t *slot_for(struct suspects *suspects, const struct suspect *suspect) {
    const struct work *work = &suspect->work;
    uint64_t hash = site_hash((uintptr_t)work->kernel, work->site);
    hash = hash_mix(hash, (uintptr_t)suspect->stream + work->shape.grid[0]);
    for (;; hash++) {
        uint16_t *slot = &suspects->by_hash[hash % SLOTS];
        if (!*slot || is_same(&suspects->items[*slot - 1], suspect)) return slot;
    }
}

static const char *copy_of(const char *arguments, size_t size) {
    char *copy = arguments ? scratch_alloc(size) : NULL;
    return copy ? memcpy(copy, arguments, size) : NULL;
}

static bool points_into(const struct suspect *suspect, const struct stray_write *write) {
    uintptr_t word;
    for (size_t at = 0; suspect->arguments && at + sizeof word <= suspect->work.argument_size; at += sizeof word) {
        memcpy(&word, suspect->arguments + at, sizeof word);
        if (word >= write->start && word <= write->end) return true;
    }
    return false;
}

static bool may_be_guilty(const struct suspects *suspects, const struct suspect *launch) {
    return !launch->has_ended || bystanders_can_hide(&launch->work, suspects->code);
}

static void add(struct suspects *suspects, struct suspect added) {
    if (suspects->sieve && !suspects->sieve->passes(&added, suspects->sieve->data)) return;
    if (!may_be_guilty(suspects, &added)) return;
    added.points_there = suspects->write && points_into(&added, suspects->write);
    added.is_librarys = (added.work.kernel && added.work.kernel->is_frameworks) ||
                        libraries_of(added.work.site.native) & LIBRARY_VENDOR;
    if (!suspects->items) suspects->items = scratch_alloc(SUSPECTS_MAX * sizeof *suspects->items);
    if (!suspects->by_hash) suspects->by_hash = scratch_alloc(SLOTS * sizeof *suspects->by_hash);
    uint16_t *slot = suspects->items && suspects->by_hash ? slot_for(suspects, &added) : NULL;
    if (slot && *slot) {
        struct suspect *known = &suspects->items[*slot - 1];
        bool agree = known->arguments && added.arguments &&
                     memcmp(known->arguments, added.arguments, added.work.argument_size) == 0;
        added.arguments = agree ? known->arguments : NULL;
        added.launches = known->launches + 1;
        added.first_order = min_u64(known->first_order, added.work.order);
        added.points_there |= known->points_there;
        added.is_unfinished |= added.has_ended && known->is_unfinished;
        added.has_ended &= known->has_ended;
        added.work.order = max_u64(added.work.order, known->work.order);
        *known = added;
    } else if (slot && suspects->count < SUSPECTS_MAX) {
        added.arguments = copy_of(added.arguments, added.work.argument_size);
        added.launches = 1;
        added.first_order = added.work.order;
        suspects->items[suspects->count++] = added;
        *slot = (uint16_t)suspects->count;
    } else {
        suspects->omitted++;
    }
}

static void add_graph(struct suspects *suspects, struct suspect launch) {
    const struct graph *graph = graphs_version(launch.work.graph);
    bool has_unknown = !graph || graph->is_incomplete;
    bool reads_marks = graph && !suspects->write && !launch.has_ended;
    const enum node_state *states = reads_marks ? graph_marks_read(graph, launch.stream, launch.position) : NULL;
    launch.in_graph = true;
    launch.work.kernel = NULL;
    for (size_t i = 0; graph && i < graph->count; i++) {
        const struct graph_item *item = &graph->items[i];
        enum node_state state = states ? states[item->index] : NODE_IS_RUNNING;
        if (state == NODE_IS_CLEARED) continue;
        struct suspect kernel = launch;
        kernel.has_ended |= state == NODE_ENDED_BESIDE;
        suspects->has_copies |= item->work.kind == WORK_COPY && !kernel.has_ended;
        has_unknown |= item->work.kind == WORK_GRAPH && may_be_guilty(suspects, &kernel);
        if (item->work.kind != WORK_KERNEL) continue;
        kernel.work = item->work;
        kernel.work.order = launch.work.order;
        kernel.arguments = item->arguments;
        *(item->work.site.native ? &kernel.graph_site : &kernel.work.site) = launch.work.site;
        add(suspects, kernel);
    }
    has_unknown &= may_be_guilty(suspects, &launch);
    if (has_unknown) add(suspects, launch);
    suspects->has_unknown |= has_unknown;
}

enum safety { UNSAFE, NOT_KNOWN, SAFE };

/* The driver checks a copy's ranges when it is queued. So it can fault only if its memory goes meanwhile, or is not
 * open to it. A free of the first four kinds waits for the copy. */
static enum safety safety_of(uintptr_t address, const struct work *copy) {
    struct allocation allocation;
    struct freed_allocation freed;
    bool was_freed = allocations_find_freed(address, &freed);
    if (allocations_forgot_free_since(copy->order)) return UNSAFE;
    if (!allocations_find(address, &allocation)) return was_freed || !address ? UNSAFE : NOT_KNOWN;
    bool stays = allocation.kind == ALLOCATION_DEVICE || allocation.kind == ALLOCATION_PITCHED ||
                 allocation.kind == ALLOCATION_MANAGED || allocation.kind == ALLOCATION_PINNED ||
                 allocation.kind == ALLOCATION_STREAM_ORDERED;
    return stays && !(was_freed && freed.release.clock >= copy->order) ? SAFE : UNSAFE;
}

static void add_copy(struct suspects *suspects, const struct work *copy) {
    if (suspects->write) {
        suspects->has_copies_there |=
            !copy->ends[0] || (copy->ends[0] >= suspects->write->start && copy->ends[0] <= suspects->write->end);
        suspects->has_copies |=
            copy->order <= suspects->write->freed_at; /* a later one was in range as it was queued */
    } else if (!suspects->has_copies) {
        enum safety to = safety_of(copy->ends[0], copy);
        enum safety from = safety_of(copy->ends[1], copy);
        bool is_safe = to != UNSAFE && from != UNSAFE && (to == SAFE || from == SAFE);
        *(is_safe ? &suspects->has_safe_copies : &suspects->has_copies) = true;
    }
}

static void add_work(struct suspects *suspects, struct stream *stream, struct suspect suspect) {
    suspect.stream = stream;
    suspect.is_unfinished |= !suspect.has_ended && stream->history.marked_at > suspect.position;
    suspect.is_unfinished &= !suspects->write;
    char arguments[ARGUMENT_BYTES_MAX];
    if (history_get_arguments(&stream->history, &suspect.work, arguments)) suspect.arguments = arguments;
    if (suspect.work.kind == WORK_KERNEL) add(suspects, suspect);
    if (suspect.work.kind == WORK_GRAPH) add_graph(suspects, suspect);
    if (suspect.work.kind == WORK_COPY) add_copy(suspects, &suspect.work);
}

void suspects_add_work(struct suspects *suspects, struct stream *stream, uint64_t position, const struct work *work) {
    add_work(suspects, stream, (struct suspect){.work = *work, .position = position});
}

/* A walk along a stream, from its oldest suspect on. */
struct walk {
    struct slot_reader reader;
    bool is_held; /* by earlier work that has not finished */
};

/* Takes one step, over work that is not known to have finished, and returns whether that may have begun. Only the slots
 * of kernels have been seen to show a start. */
static bool step_over(struct suspects *suspects, struct walk *walk, const struct work *work, enum progress progress) {
    bool has_begun = progress == PROGRESS_RUNNING || progress == PROGRESS_FINISHED;
    bool is_queued = progress == PROGRESS_QUEUED && work->token.kind == TOKEN_OF_KERNEL;
    bool is_free = !walk->is_held || work->overlaps;
    suspects->is_inconsistent |= has_begun && !is_free;
    walk->is_held |= progress == PROGRESS_RUNNING || is_queued;
    if (work->kind == WORK_WAIT && !point_has_finished(work->awaited))
        walk->is_held |= history_read_progress(work->awaited.history).position < work->awaited.position;
    return has_begun || (is_free && !is_queued);
}

/* A mark that has been written says that all before it has finished; one that has not, that nothing after it began. */
static void add_stream(struct suspects *suspects, struct stream *stream, uint64_t first) {
    struct history *history = &stream->history;
    const struct stray_write *write = suspects->write;
    uint64_t innocent_until = write && (write->free_waited || write->freed_on == stream) ? write->freed_at : 0;
    uint64_t finished = history->finished;
    uint64_t reached = write ? finished : max_u64(first, history_read_mark(history));
    uint64_t end = history_end(history);
    struct walk walk = {0};
    if (write && write->exposed.stream == stream) {
        end = min_u64(end, write->exposed.end);
        first = max_u64(first, write->exposed.first);
        if (first >= end) return;
    } else if (write && write->exposed.is_alone) {
        return;
    }
    suspects->lost += max_u64(first, history->work.oldest) - first;
    for (uint64_t position = max_u64(first, history->work.oldest); position < end; position++) {
        struct work work;
        if (!history_get(history, position, &work)) {
            suspects->lost++;
            continue;
        }
        if (work.marked && position > reached) return;
        enum progress progress = position < finished ? PROGRESS_UNKNOWN : progress_of(&walk.reader, work.token);
        if (position >= finished && !step_over(suspects, &walk, &work, progress)) continue;
        if (position >= finished && !write) bystanders_add(&suspects->bystanders, stream, position, &work);
        struct suspect suspect = {.work = work, .position = position, .is_unfinished = progress == PROGRESS_RUNNING};
        if (!innocent_until || work.order > innocent_until) add_work(suspects, stream, suspect);
    }
}

/* Those from `first` on are suspects already. */
static void add_endings(struct suspects *suspects, struct stream *stream, uint64_t first) {
    struct finished_launch endings[ENDINGS_KEPT];
    size_t count = bystanders_find_endings(&suspects->bystanders, stream, endings);
    for (const struct finished_launch *each = endings; each < endings + count; each++) {
        struct suspect suspect = {.work = each->work, .position = each->position, .has_ended = true};
        if (each->position < first) add_work(suspects, stream, suspect);
    }
}

static int compare_numbers(uint64_t a, uint64_t b) { return (a > b) - (a < b); }

static bool communicates(const struct suspect *suspect) {
    return suspect->work.kernel && suspect->work.kernel->communicates;
}

/* A kernel that waits for its peers is often merely there. One that may have finished is less likely than one that
 * has not, and so is what ran many times. A fault is soon noticed, so newer is likelier than older. */
static int by_likelihood(const void *left, const void *right) {
    const struct suspect *a = left;
    const struct suspect *b = right;
    if (a->points_there != b->points_there) return b->points_there - a->points_there;
    if (communicates(a) != communicates(b)) return communicates(a) - communicates(b);
    if (a->has_ended != b->has_ended) return a->has_ended - b->has_ended;
    if (a->is_unfinished != b->is_unfinished) return b->is_unfinished - a->is_unfinished;
    if (a->is_librarys != b->is_librarys) return a->is_librarys - b->is_librarys;
    return a->launches != b->launches ? compare_numbers(a->launches, b->launches)
                                      : compare_numbers(b->work.order, a->work.order);
}

static struct suspects sorted(struct suspects suspects) {
    if (suspects.items) qsort(suspects.items, suspects.count, sizeof *suspects.items, by_likelihood);
    suspects.overflowed |= suspects.lost > 0;
    suspects.by_hash = NULL;
    suspects.sieve = NULL;
    return suspects;
}

static bool has_unconfirmed_tokens(void) {
    bool has_any = false;
    FOR_EACH_STREAM(stream) has_any |= history_is_unconfirmed(&stream->history);
    return has_any;
}

static uint64_t first_suspect(const struct stream *stream, bool takes_back) {
    return min_u64(probes_first_suspect(stream), takes_back ? stream->history.confirmed : UINT64_MAX);
}

static bool may_have_faulted(const struct fault_scope *fault, const struct context *context) {
    for (size_t i = 0; i < fault->healthy_count; i++) {
        if (fault->healthy[i] == context) return false;
    }
    return context != NULL;
}

/* What tokens have cleared is a suspect again once they are no longer believed. */
static struct suspects gather(const struct fault_scope *fault, const struct sieve *sieve) {
    struct suspects suspects = {.sieve = sieve, .code = fault->code};
    bool takes_back = !progress_is_on && has_unconfirmed_tokens();
    FOR_EACH_STREAM(stream) history_read_progress(&stream->history);
    FOR_EACH_STREAM(stream) {
        if (may_have_faulted(fault, stream->context)) add_stream(&suspects, stream, first_suspect(stream, takes_back));
    }
    FOR_EACH_CONTEXT(context) suspects.overflowed |= context->lost_work_order && may_have_faulted(fault, context);
    suspects.has_copies |= suspects.has_safe_copies && !suspects.count;
    bool is_named = sieve && suspects.count;
    suspects.overflowed |= !is_named && suspects.bystanders.has_met_lost && bystanders_can_hide(NULL, fault->code);
    FOR_EACH_STREAM(stream) {
        if (!is_named && may_have_faulted(fault, stream->context))
            add_endings(&suspects, stream, first_suspect(stream, takes_back));
    }
    return sorted(suspects);
}

/* Where the tokens leave nothing that can have faulted, either they are wrong or the cause is one that we do not see.
 */
struct suspects suspects_of_fault(const struct fault_scope *fault, const struct sieve *sieve) {
    struct suspects suspects = gather(fault, sieve);
    bool is_empty = !sieve && !suspects.count && !suspects.has_copies && !suspects.overflowed;
    if (!progress_is_on || !(suspects.is_inconsistent || (is_empty && has_unconfirmed_tokens()))) return suspects;
    progress_give_up(is_empty ? "the driver's record of progress showed no kernel running at a fault"
                              : "the driver's record of progress did not fit the order of a stream");
    suspects = gather(fault, sieve);
    suspects.has_unknown |= is_empty;
    return suspects;
}

struct suspects suspects_of_write(const struct stray_write *write) {
    struct suspects suspects = {.write = write};
    FOR_EACH_STREAM(stream) {
        const struct context *context = stream->context;
        if (!context || history_is_checked(&stream->history) || !peers_can_reach(context->gpu, write->context))
            continue;
        history_read_progress(&stream->history);
        add_stream(&suspects, stream, stream->history.checked);
        suspects.overflowed |= context->lost_work_order != 0;
    }
    return sorted(suspects);
}

static bool is_optix(const char *name) { return library_file_is(LIBRARY_ID_OPTIX, name); }

bool suspects_may_be_optix(void) {
    struct module module;
    return module_named(is_optix, 0, &module);
}

bool suspects_are_one(const struct suspects *suspects) {
    if (suspects->count != 1 || suspects->omitted || suspects->has_unknown || suspects->overflowed) return false;
    const struct suspect *only = &suspects->items[0];
    bool place_is_known = only->work.site.native && (!only->in_graph || only->graph_site.native);
    return only->launches == 1 || (place_is_known && only->work.kernel);
}
