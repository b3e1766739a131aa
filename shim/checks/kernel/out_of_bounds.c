#include "checks/kernel/out_of_bounds.h"

#include <inttypes.h>

#include "checks/kernel/sighting.h"
#include "checks/kernel/site_lines.h"
#include "diagnose/explanation.h"
#include "diagnose/memory_kinds.h"
#include "process/lock.h"
#include "report/findings.h"
#include "util/scratch.h"

static const struct access_site *caller_of(const struct verdict *verdict) {
    return sighting_place(verdict->twin, verdict->violation->caller);
}

static enum kind kind_of(const struct verdict *verdict) {
    return verdict->kind == VERDICT_OVERRUN      ? KIND_OVERRUN
           : verdict->kind == VERDICT_AFTER_FREE ? KIND_USE_AFTER_FREE
                                                 : KIND_DEVICE_FAULT;
}

uint64_t out_of_bounds_line(const struct verdict *verdict) { return sighting_line(verdict->site, caller_of(verdict)); }

uint64_t out_of_bounds_key(const struct verdict *verdict) {
    return sighting_key(verdict->launch, out_of_bounds_line(verdict), kind_of(verdict));
}

void out_of_bounds_locate(const struct verdict *verdict, struct finding *finding) {
    if (finding->launch_count)
        finding->launches[0].location =
            site_lines_of(verdict->site, caller_of(verdict), sighting_threads(verdict->violation));
    finding->access =
        (struct kernel_access){ptx_space_name(verdict->space), sighting_words(verdict->site->op)->name, verdict->size};
}

static const char *object_text(const struct verdict *verdict) {
    const char *name = verdict->name[0] ? scratch_printf(" `%s`", sighting_variable_name(verdict->name)) : "";
    const char *sized = scratch_printf("%s %" PRIu64 "-byte", *name ? "the" : "a", verdict->object_size);
    switch (verdict->object) {
    case IN_ALLOCATION:
        return scratch_printf("%s", phrase_of_allocation(&verdict->allocation.allocation).chars);
    case IN_VARIABLE:
        return scratch_printf("%s variable%s", sized, name);
    case IN_HEAP:
        return scratch_printf("%s allocation that a kernel made with malloc or new", sized);
    case IN_DYNAMIC_SHARED:
        return scratch_printf("the %s of dynamic shared memory%s", phrase_of_size(verdict->object_size).chars, name);
    default:
        return scratch_printf("%s %s array%s", sized, ptx_space_name(verdict->space), name);
    }
}

static bool is_given_start(const struct checked_launch *launch, uintptr_t start) {
    return launch->has_arguments && memmem(launch->arguments, launch->kernel->argument_size, &start, sizeof start);
}

static bool is_frameworks(const struct verdict *verdict) {
    return memory_kind_is_frameworks(verdict->allocation.allocation.kind);
}

static void explain_overrun(const struct verdict *verdict, const char *access, struct explanation *explanation) {
    const char *landing = verdict->other.state ? scratch_printf(", and lands in %s",
                                                                phrase_of_allocation(&verdict->other.allocation).chars)
                                               : "";
    explain_as(explanation, CAUSE_OUT_OF_RANGE, "%s reaches %s %s of %s%s", access,
               phrase_of_size(verdict->distance).chars, verdict->is_before ? "before the start" : "past the end",
               object_text(verdict), landing);
    explain_pointer(explanation, "block", &verdict->allocation);
    explain_pointer(explanation, "other block", &verdict->other);
    bool can_be_meant = verdict->other.state && !is_given_start(verdict->launch, verdict->allocation.address);
    if (can_be_meant) explanation->likelihood = "likely";
    explain_hint(
        explanation, "%s%s",
        verdict->object == IN_DYNAMIC_SHARED && !verdict->is_before
            ? "the third value in <<<>>> counts bytes; pass enough for the largest index"
        : is_frameworks(verdict) ? (verdict->is_before ? PYTHON_FIX_BEFORE : PYTHON_FIX_AFTER)
        : verdict->is_before
            ? "look for an index that can be negative or can overflow, such as i - 1 in the first thread"
            : "compare the largest index on this line with that size; threads past the last element must skip it",
        can_be_meant ? "; if the pointer was moved far outside its own allocation on purpose, suppress this" : "");
}

static void explain_after_free(const struct verdict *verdict, const char *access, struct explanation *explanation) {
    explain_hint(
        explanation, "%s",
        is_frameworks(verdict) ? PYTHON_FIX_FREED : "free the allocation only after its last use, on whichever stream");
    if (verdict->object == IN_HEAP)
        return explain_as(explanation, CAUSE_NONE, "%s goes to an allocation that a kernel has made and freed", access);
    explain_as(explanation, CAUSE_NONE, "%s goes to %s, which was freed %s", access, object_text(verdict),
               phrase_of_release(&verdict->allocation.release).chars);
    explain_pointer(explanation, "address", &verdict->allocation);
}

struct report {
    const struct verdict *verdict;
    const struct failure *noticed;
    const struct gpu *gpu;
};

static void add_finding(void *data) {
    const struct report *report = data;
    const struct verdict *verdict = report->verdict;
    bool is_overrun = verdict->kind == VERDICT_OVERRUN;
    const char *where = is_overrun                         ? "out of bounds"
                        : verdict->site->op == ACCESS_READ ? "freed memory"
                                                           : "to freed memory";
    struct finding finding = sighting_finding(verdict->launch, report->noticed, kind_of(verdict),
                                              scratch_printf("%s %s", sighting_words(verdict->site->op)->verb, where));
    out_of_bounds_locate(verdict, &finding);
    finding.gpu = report->gpu;
    finding.side = !is_overrun ? NULL : verdict->is_before ? "before" : "after";
    finding.bytes = is_overrun ? verdict->distance : verdict->size;

    struct explanation explanation = {0};
    const char *access = scratch_printf("the %u-byte %s", verdict->size, sighting_words(verdict->site->op)->noun);
    (is_overrun ? explain_overrun : explain_after_free)(verdict, access, &explanation);
    explanation_attach(&explanation, &finding);
    sighting_add(&finding, verdict->site->location || caller_of(verdict), out_of_bounds_key(verdict));
}

void out_of_bounds_report(const struct verdict *verdict, const struct failure *noticed, const struct gpu *gpu) {
    if (!findings_repeat(out_of_bounds_key(verdict))) lock_run(add_finding, &(struct report){verdict, noticed, gpu});
}
