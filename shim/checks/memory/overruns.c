#include "checks/memory/overruns.h"

#include "blame/blame.h"
#include "checks/memory/corruption.h"
#include "diagnose/diagnosers.h"
#include "diagnose/explanation.h"
#include "diagnose/failure.h"
#include "diagnose/memory_kinds.h"
#include "process/coverage.h"
#include "process/lock.h"
#include "process/settings.h"
#include "report/findings.h"
#include "stack/names.h"
#include "state/notices.h"
#include "util/hash.h"
#include "util/scratch.h"

enum { CORRUPTIONS_PER_CHECK = 256 };

struct report {
    struct failure failure;
    const struct corruption *corruption;
};

/* One way to explain a corruption. */
struct reading {
    const struct corruption_source *source;
    struct stray_write write;
    struct suspects suspects;
    bool is_pointed_at;
    bool is_users; /* a kernel of the user's points there */
};

static void read_as(struct reading *reading, const struct padded *padded, const struct corruption_source *source) {
    struct stray_write write = {.context = padded->context,
                                .start = source->allocation.start,
                                .end = allocation_end(&source->allocation),
                                .exposed = padded->exposed};
    if (source->part == PART_INSIDE) {
        write.freed_at = padded->release.clock;
        write.free_waited = !padded->freed_on && padded->allocation.owner;
        write.freed_on = padded->freed_on;
    }
    *reading = (struct reading){.source = source, .write = write};
    if (!source->allocation.size) return;
    reading->suspects = suspects_of_write(&reading->write);
    reading->is_pointed_at = reading->suspects.count && reading->suspects.items[0].points_there;
    reading->is_users = reading->is_pointed_at && !reading->suspects.items[0].is_librarys;
}

/* Some kernel of the framework's points at nearly every piece, so there one of the user's counts for more. The zones
 * that a long write runs through can be scanned at different times, so one in front that has changed all through says
 * less. The last two terms only settle a tie. */
static int weight_of(const struct reading *reading) {
    const struct corruption_source *source = reading->source;
    bool is_piece = allocation_is_piece(&source->allocation);
    bool may_pass_through = is_piece && source->part == PART_FRONT && source->may_go_on;
    int evidence = (source->allocation.size > 0) + (2 - may_pass_through) * source->touches + reading->is_pointed_at +
                   2 * (is_piece && reading->is_users);
    return 4 * evidence + 2 * reading->is_users + (is_piece && source->is_own && !may_pass_through);
}

/* Whether the reading that lost is worth telling too. */
static bool is_plausible(const struct reading *loser, const struct reading *winner) {
    bool is_plain = winner->source->touches || (winner->source->part == PART_INSIDE && winner->is_pointed_at) ||
                    (winner->is_users && !loser->is_users && !loser->source->touches &&
                     allocation_is_piece(&winner->source->allocation));
    return !is_plain && loser->source->allocation.size && (loser->is_pointed_at || loser->source->is_own);
}

/* Why the guilty one may be none of the launches, or null. */
static const char *doubt_about(const struct suspects *suspects, const struct padded *padded) {
    if (padded->is_exported) return "the allocation is shared with another process, which could be the cause";
    if (suspects_may_be_optix()) return "OptiX's launches are not seen, and could be the cause";
    if (suspects->has_copies) return "a copy or a memset could be the cause";
    if (suspects->count == 0 && !suspects->overflowed)
        return "no launch ran since the last check, so look at other work";
    return NULL;
}

static const char *how_to_settle(const struct suspects *suspects) {
    if (!options_sync_mode(settings())) return "to name the kernel, " RUN_IN_SYNC_MODE;
    if (suspects->count && suspects->items[0].in_graph)
        return "a graph is checked as a whole; memcheck or guards can name its kernel";
    return "these were not waited for one by one; guards can tell which it was";
}

static struct pointer pointer_for(const struct corruption *corruption, const struct corruption_source *source) {
    if (source->part != PART_INSIDE)
        return (struct pointer){source->allocation.start, POINTER_LIVE, .allocation = source->allocation};
    return pointer_into_freed(corruption->changed.start,
                              &(struct freed_allocation){source->allocation, corruption->padded->release, 0});
}

/* To follow "the write". */
static struct phrase deed(const struct corruption *corruption, const struct corruption_source *source) {
    struct pointer pointer = pointer_for(corruption, source);
    struct phrase distance = phrase_of_size(source->distance);
    struct phrase allocation = phrase_of_allocation(&source->allocation);
    if (source->part == PART_INSIDE) {
        return phrase("spans %s, from %s %s, which was freed %s", distance.chars, pointer_offset(&pointer).chars,
                      allocation.chars, phrase_of_release(&pointer.release).chars);
    }
    return phrase("reaches %s%s %s of %s", source->may_go_on ? "at least " : "", distance.chars,
                  source->part == PART_BACK ? "past the end" : "before the start", allocation.chars);
}

/* `rival` can be null. */
static void explain(const struct corruption *corruption, const struct corruption_source *source,
                    const struct corruption_source *rival, struct explanation *explanation) {
    struct pointer pointer = pointer_for(corruption, source);
    explain_as(explanation, source->part == PART_INSIDE ? CAUSE_NONE : CAUSE_OUT_OF_RANGE, "the write %s%s%s",
               deed(corruption, source).chars, rival ? "; or, if it was meant for another allocation, it " : "",
               rival ? deed(corruption, rival).chars : "");
    explain_pointer(explanation, source->part == PART_INSIDE ? "address" : "block", &pointer);
    if (!rival) return;
    explanation->likelihood = "likely";
    pointer = pointer_for(corruption, rival);
    explain_pointer(explanation, "other block", &pointer);
}

static const struct {
    enum kind kind;
    const char *side, *deed, *fix, *python_fix;
} words[PART_COUNT] = {
    [PART_FRONT] = {KIND_OVERRUN, "before", "out of bounds",
                    "look for an index that can be negative, such as i - 1 in the first thread", PYTHON_FIX_BEFORE},
    [PART_INSIDE] = {KIND_USE_AFTER_FREE, NULL, "to freed memory",
                     "free the allocation only after its last use, on whichever stream", PYTHON_FIX_FREED},
    [PART_BACK] = {KIND_OVERRUN, "after", "out of bounds",
                   "let the threads past the last element return, as in `if (i >= n) return;`, or allocate more",
                   PYTHON_FIX_AFTER},
};

static uint64_t key_of(const struct reading *reading, struct site noticed) {
    const struct work *work = reading->suspects.count ? &reading->suspects.items[0].work : NULL;
    struct site site = work ? work->site : noticed;
    uint64_t key = hash_number(hash_number(HASH_START, reading->source->part), work ? (uintptr_t)work->kernel : 0);
    return hash_number(hash_number(key, site.native ? site.native->hash : 0), (uintptr_t)site.python);
}

static void add_finding(void *data) {
    struct report *report = data;
    const struct corruption *corruption = report->corruption;
    struct reading usual;
    struct reading other;
    read_as(&usual, corruption->padded, &corruption->usual);
    read_as(&other, corruption->padded, &corruption->other);
    const struct reading *reading = weight_of(&other) > weight_of(&usual) ? &other : &usual;
    const struct reading *loser = reading == &usual ? &other : &usual;
    struct site noticed = {&report->failure.stack, report->failure.python};
    uint64_t key = key_of(reading, noticed);
    if (diagnosers_know_write(&reading->suspects) || findings_repeat(key)) return;

    const struct suspects *suspects = &reading->suspects;
    enum part part = reading->source->part;
    struct finding finding = failure_finding(&report->failure, words[part].kind);
    const char *doubt = doubt_about(suspects, corruption->padded);
    finding.certain = !doubt && suspects_are_one(suspects);
    blame_suspects(&finding, suspects);
    finding.launches_later = 0;
    const char *kernel = finding.launch_count ? finding.launches[0].kernel : NULL;
    const char *culprit = doubt ? "work on the GPU" : "a kernel";
    if (finding.certain && kernel) culprit = scratch_printf("kernel %s", names_shortened(kernel));
    finding.message = scratch_printf("%s wrote %s", culprit, words[part].deed);
    finding.stack = site_stack(noticed, kernel);
    finding.occasion = report->failure.call ? NULL : "at exit";
    finding.gpu = reading->write.context->gpu;
    finding.side = words[part].side;
    finding.bytes = reading->source->distance;
    const char *fix =
        memory_kind_is_frameworks(reading->source->allocation.kind) ? words[part].python_fix : words[part].fix;
    finding.hint = finding.certain ? fix : scratch_printf("%s; %s", fix, doubt ? doubt : how_to_settle(suspects));

    struct explanation explanation = {0};
    explain(corruption, reading->source, is_plausible(loser, reading) ? loser->source : NULL, &explanation);
    explanation_attach(&explanation, &finding);
    findings_add(&finding, key);
}

static void report_damage(struct padded **damaged, size_t count, void *data) {
    struct call *call = data;
    struct report report = {.failure.call = call};
    notices_send(NOTICE_BLAMING, &(struct notice){.call = call});
    if (call) failure_capture(&report.failure);
    struct corruptions corruptions = corruptions_in(damaged, count);
    struct corruption corruption;
    report.corruption = &corruption;
    for (size_t reported = 0; corruptions_next(&corruptions, &corruption); reported++) {
        if (reported < CORRUPTIONS_PER_CHECK) {
            lock_run(add_finding, &report);
        } else {
            coverage_add_loss(1, "one check found too many", "some overruns");
        }
    }
    if (call) call->found_error = true;
}

struct inspection_result overruns_inspect(const struct call *call, struct inspection inspection) {
    inspection.report = report_damage;
    inspection.data = call ? call->outermost : NULL;
    return inspection_run(&inspection);
}

void overruns_check(const struct call *call, enum inspection_depth depth) {
    overruns_inspect(call, (struct inspection){.depth = depth});
}
