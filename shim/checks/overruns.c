#include "checks/overruns.h"

#include "checks/blame.h"
#include "checks/failure.h"
#include "core/coverage.h"
#include "core/hash.h"
#include "core/lock.h"
#include "core/scratch.h"
#include "core/settings.h"
#include "explain/explanation.h"
#include "memory/watch.h"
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
    int weight;
};

/* Work that was queued before a free is no use after it, if the free waited for it or came behind it. */
static void read_as(struct reading *reading, const struct wound *wound, const struct wound_source *source) {
    const struct padded *padded = wound->padded;
    struct stray_write write = {
        .context = padded->watch->scanner.context, .start = source->block.start, .end = block_end(&source->block)};
    *reading = (struct reading){.source = source, .write = write};
    if (!source->block.size) return;
    if (wound->is_inside && (padded->freed_on || padded->block.owner)) {
        reading->write.innocent_until = padded->release.clock;
        reading->write.innocent_on = padded->freed_on;
    }
    reading->suspects = suspects_of_write(&reading->write);
    bool is_pointed_at = reading->suspects.count && reading->suspects.items[0].points_there;
    reading->weight = 1 + source->evidence + (is_pointed_at ? WOUND_EVIDENCE_STRONG : 0);
}

/* Why the guilty one may be none of the launches, or null. */
static const char *doubt_about(const struct suspects *suspects, const struct padded *padded) {
    if (padded->is_exported) return "the block is shared with another process, which could be the cause";
    if (suspects_may_be_optix()) return "OptiX's launches are not seen, and could be the cause";
    if (suspects->has_copies) return "a copy or a set in a graph could be the cause";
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

static void explain(const struct wound *wound, const struct wound_source *source, struct finding *finding,
                    struct explanation *explanation) {
    struct pointer pointer = {.address = source->block.start, .state = POINTER_LIVE, .block = source->block};
    struct phrase block = phrase_of_block(&source->block);
    finding->bytes = source->distance;
    if (wound->is_inside) {
        pointer = (struct pointer){wound->changed.start, POINTER_FREED, source->block, wound->padded->release, 0};
        explain_as(explanation, NULL, "it changed %s%s, from %s %s, which was freed %s",
                   source->distance > sizeof(uint32_t) ? "a range of " : "", phrase_of_size(source->distance).chars,
                   pointer_offset(&pointer).chars, block.chars, phrase_of_release(&pointer.release).chars);
    } else {
        finding->side = source == &wound->below ? "after" : "before";
        explain_as(explanation, "out-of-range", "the write reaches %s%s %s of %s", source->may_go_on ? "at least " : "",
                   phrase_of_size(source->distance).chars,
                   source == &wound->below ? "past the end" : "before the start", block.chars);
    }
    explain_pointer(explanation, wound->is_inside ? "address" : "block", &pointer);
}

static const char *how_to_fix(const struct wound *wound, const struct wound_source *source) {
    if (wound->is_inside) return "free the block only after the last kernel that uses it, on whichever stream";
    if (source == &wound->above) return "look for an index that can be negative, such as i - 1 in the first thread";
    return "let the threads past the last element return, as in `if (i >= n) return;`, or allocate more";
}

static void add_finding(void *data) {
    struct report *report = data;
    const struct wound *wound = report->wound;
    struct reading below;
    struct reading above;
    read_as(&below, wound, &wound->below);
    read_as(&above, wound, &wound->above);
    const struct reading *reading = above.weight > below.weight ? &above : &below;
    const struct suspects *suspects = &reading->suspects;

    uint64_t site = hash_number(HASH_START, wound->is_inside);
    const struct work *work = suspects->count ? &suspects->items[0].work : NULL;
    struct site place = work ? work->site : (struct site){&report->failure.stack, report->failure.python};
    site = hash_number(hash_number(site, place.native ? place.native->hash : 0), (uintptr_t)place.python);
    site = hash_number(site, work ? (uintptr_t)work->kernel : 0);
    if (findings_repeat(site)) return;

    struct finding finding = failure_finding(&report->failure, wound->is_inside ? "use-after-free" : "overrun");
    const char *doubt = doubt_about(suspects, wound->padded);
    finding.certain = !doubt && suspects_are_one(suspects);
    blame_suspects(&finding, suspects);
    finding.launches_later = 0;
    const char *kernel = finding.launch_count ? finding.launches[0].kernel : NULL;
    const char *culprit = finding.certain && kernel ? scratch_printf("kernel %s", names_shortened(kernel))
                          : doubt                   ? "work on the GPU"
                                                    : "a kernel";
    finding.message = scratch_printf("%s wrote %s", culprit, wound->is_inside ? "to freed memory" : "outside a block");
    finding.stack = site_stack((struct site){&report->failure.stack, report->failure.python}, kernel);
    finding.occasion = report->failure.call ? NULL : "at exit";
    finding.gpu = reading->write.context->gpu;
    finding.hint = how_to_fix(wound, reading->source);
    if (!finding.certain)
        finding.hint = scratch_printf("%s; %s", finding.hint, doubt ? doubt : how_to_settle(suspects));

    struct explanation explanation = {0};
    explain(wound, reading->source, &finding, &explanation);
    explanation_attach(&explanation, &finding);
    findings_add(&finding, site);
}

static void report_damage(struct padded **damaged, size_t count, void *data) {
    struct call *call = data;
    struct report report = {.failure.call = call};
    if (call) failure_capture(&report.failure);
    struct wounds wounds = wounds_in(damaged, count);
    struct wound wound;
    report.wound = &wound;
    for (size_t reported = 0; wounds_next(&wounds, &wound); reported++) {
        if (reported == WOUNDS_PER_CHECK) {
            coverage_add_gap("one check found too many", "some overruns");
            break;
        }
        lock_run(add_finding, &report);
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
