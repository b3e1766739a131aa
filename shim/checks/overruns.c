#include "checks/overruns.h"

#include "checks/blame.h"
#include "checks/failure.h"
#include "core/coverage.h"
#include "core/hash.h"
#include "core/lock.h"
#include "core/scratch.h"
#include "core/settings.h"
#include "explain/explanation.h"
#include "memory/wounds.h"
#include "report/findings.h"
#include "stack/names.h"

enum { WOUNDS_PER_CHECK = 256 };

struct report {
    struct failure failure;
    const struct wound *wound;
};

/* One way to explain a wound. */
struct reading {
    const struct wound_source *source;
    struct stray_write write;
    struct suspects suspects;
    bool is_pointed_at;
};

static void read_as(struct reading *reading, const struct padded *padded, const struct wound_source *source) {
    struct stray_write write = {
        .context = padded->context, .start = source->block.start, .end = block_end(&source->block)};
    if (source->part == PART_INSIDE) {
        write.freed_at = padded->release.clock;
        write.free_waited = !padded->freed_on && padded->block.owner;
        write.freed_on = padded->freed_on;
    }
    *reading = (struct reading){.source = source, .write = write};
    if (!source->block.size) return;
    reading->suspects = suspects_of_write(&reading->write);
    reading->is_pointed_at = reading->suspects.count && reading->suspects.items[0].points_there;
}

static int weight_of(const struct reading *reading) {
    const struct wound_source *source = reading->source;
    return (source->block.size > 0) + 2 * source->touches + reading->is_pointed_at;
}

/* Whether the reading that lost is worth telling too. */
static bool is_plausible(const struct reading *loser, const struct reading *winner) {
    bool is_plain = winner->source->touches || (winner->source->part == PART_INSIDE && winner->is_pointed_at);
    return !is_plain && loser->source->block.size && (loser->is_pointed_at || loser->source->is_own);
}

/* Why the guilty one may be none of the launches, or null. */
static const char *doubt_about(const struct suspects *suspects, const struct padded *padded) {
    if (padded->is_exported) return "the block is shared with another process, which could be the cause";
    if (suspects_may_be_optix()) return "OptiX's launches are not seen, and could be the cause";
    if (suspects->has_copies) return "a copy or a set could be the cause";
    if (suspects->count == 0 && !suspects->overflowed)
        return "no launch ran since the last check, so look at other work";
    return NULL;
}

static const char *how_to_settle(const struct suspects *suspects) {
    if (!options_strict(settings())) return "to name the kernel, " RUN_STRICT;
    if (suspects->count && suspects->items[0].in_graph)
        return "a graph is checked as a whole; guards can name its kernel";
    return "these were not waited for one by one; guards can tell which it was";
}

static struct pointer pointer_for(const struct wound *wound, const struct wound_source *source) {
    if (source->part != PART_INSIDE) return (struct pointer){source->block.start, POINTER_LIVE, .block = source->block};
    return pointer_into_freed(wound->changed.start, &(struct freed_block){source->block, wound->padded->release, 0});
}

/* To follow "the write". */
static struct phrase deed(const struct wound *wound, const struct wound_source *source) {
    struct pointer pointer = pointer_for(wound, source);
    struct phrase distance = phrase_of_size(source->distance);
    struct phrase block = phrase_of_block(&source->block);
    if (source->part == PART_INSIDE) {
        return phrase("spans %s, from %s %s, which was freed %s", distance.chars, pointer_offset(&pointer).chars,
                      block.chars, phrase_of_release(&pointer.release).chars);
    }
    return phrase("reaches %s%s %s of %s", source->may_go_on ? "at least " : "", distance.chars,
                  source->part == PART_BACK ? "past the end" : "before the start", block.chars);
}

/* `rival` can be null. */
static void explain(const struct wound *wound, const struct wound_source *source, const struct wound_source *rival,
                    struct explanation *explanation) {
    struct pointer pointer = pointer_for(wound, source);
    explain_as(explanation, source->part == PART_INSIDE ? NULL : "out-of-range", "the write %s%s%s",
               deed(wound, source).chars, rival ? "; or, if it was meant for another block, it " : "",
               rival ? deed(wound, rival).chars : "");
    explain_pointer(explanation, source->part == PART_INSIDE ? "address" : "block", &pointer);
    if (!rival) return;
    explanation->likelihood = "likely";
    pointer = pointer_for(wound, rival);
    explain_pointer(explanation, "other block", &pointer);
}

static const struct {
    const char *kind, *side, *deed, *fix;
} words[PART_COUNT] = {
    [PART_FRONT] = {"overrun", "before", "outside a block",
                    "look for an index that can be negative, such as i - 1 in the first thread"},
    [PART_INSIDE] = {"use-after-free", NULL, "to freed memory",
                     "free the block only after its last use, on whichever stream"},
    [PART_BACK] = {"overrun", "after", "outside a block",
                   "let the threads past the last element return, as in `if (i >= n) return;`, or allocate more"},
};

static uint64_t key_of(const struct reading *reading, struct site noticed) {
    const struct work *work = reading->suspects.count ? &reading->suspects.items[0].work : NULL;
    struct site site = work ? work->site : noticed;
    uint64_t key = hash_number(hash_number(HASH_START, reading->source->part), work ? (uintptr_t)work->kernel : 0);
    return hash_number(hash_number(key, site.native ? site.native->hash : 0), (uintptr_t)site.python);
}

static void add_finding(void *data) {
    struct report *report = data;
    const struct wound *wound = report->wound;
    struct reading usual;
    struct reading other;
    read_as(&usual, wound->padded, &wound->usual);
    read_as(&other, wound->padded, &wound->other);
    const struct reading *reading = weight_of(&other) > weight_of(&usual) ? &other : &usual;
    const struct reading *loser = reading == &usual ? &other : &usual;
    struct site noticed = {&report->failure.stack, report->failure.python};
    uint64_t key = key_of(reading, noticed);
    if (findings_repeat(key)) return;

    const struct suspects *suspects = &reading->suspects;
    enum part part = reading->source->part;
    struct finding finding = failure_finding(&report->failure, words[part].kind);
    const char *doubt = doubt_about(suspects, wound->padded);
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
    finding.hint = finding.certain ? words[part].fix
                                   : scratch_printf("%s; %s", words[part].fix, doubt ? doubt : how_to_settle(suspects));

    struct explanation explanation = {0};
    explain(wound, reading->source, is_plausible(loser, reading) ? loser->source : NULL, &explanation);
    explanation_attach(&explanation, &finding);
    findings_add(&finding, key);
}

static void report_damage(struct padded **damaged, size_t count, void *data) {
    struct call *call = data;
    struct report report = {.failure.call = call};
    if (call) failure_capture(&report.failure);
    struct wounds wounds = wounds_in(damaged, count);
    struct wound wound;
    report.wound = &wound;
    for (size_t reported = 0; wounds_next(&wounds, &wound); reported++) {
        if (reported < WOUNDS_PER_CHECK) {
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
    if (settings_check(CHECKS_WITH_ZONES)) overruns_inspect(call, (struct inspection){.depth = depth});
}
