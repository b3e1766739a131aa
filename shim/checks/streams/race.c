#include "checks/streams/race.h"

#include <inttypes.h>

#include "checks/streams/timelines.h"
#include "diagnose/explanation.h"
#include "process/lock.h"
#include "report/findings.h"
#include "report/stack_text.h"
#include "stack/names.h"
#include "stack/symbolize.h"
#include "stack/trim.h"
#include "util/scratch.h"

const char *race_subject(const struct step *step) {
    const char *kernel = kernel_signature(step->act.kernel);
    if (step->act.kind == STEP_KERNEL)
        return kernel ? scratch_printf("kernel %s", names_identifier(names_function(kernel))) : "a kernel";
    if (step->act.graph_launch) return step->act.kind == STEP_MEMSET ? "a memset node" : "a copy node";
    return step->act.deed.call ? step->act.deed.call : "the host";
}

const char *race_verb(const struct party *party) {
    static const char *const verbs[TOUCH_KINDS] = {
        [TOUCH_READ] = "reads", [TOUCH_WRITE] = "writes", [TOUCH_ATOMIC] = "updates", [TOUCH_HOLD] = "is given"};
    enum step_kind kind = party->step->act.kind;
    return kind == STEP_FREE ? "frees" : kind == STEP_ALLOCATE ? "allocates" : verbs[party->claim->touch];
}

const char *race_stream(const struct step *step) {
    void *stream = step->act.stream;
    if (stream > STREAM_PER_THREAD) return scratch_printf("stream 0x%" PRIxPTR, (uintptr_t)stream);
    const struct gpu *gpu = step->timeline->context ? step->timeline->context->gpu : NULL;
    const char *name = !stream ? "the host" : stream == STREAM_LEGACY ? "the default stream" : "a per-thread stream";
    return gpu && gpu->index ? scratch_printf("%s of GPU %d", name, gpu->index) : name;
}

struct stack race_stack(const struct step *step) {
    struct site site = step->act.deed.site;
    if (step->act.stream) return site_stack(site, kernel_signature(step->act.kernel));
    struct stack frames = stack_without_c_library(stack_symbolize(site.native, RAW_STACK_DEPTH));
    return stack_with_python(stack_trim(frames, NULL), site.python);
}

static const char *actor(const struct step *step) {
    const char *subject = race_subject(step);
    if (!step->act.stream) return subject;
    return scratch_printf("%s %s %s", subject, step->act.graph_launch ? "in a graph on" : "on", race_stream(step));
}

static struct kernel_location location_of_party(const struct party *party, uint32_t *size) {
    const struct footprint *footprint = party->step->act.footprint;
    return party->claim->is_recorded ? footprint->locate(footprint->twin, party->site, size)
                                     : (struct kernel_location){0};
}

static void add_launch(struct finding *finding, const struct party *party) {
    static const char *const ops[] = {[TOUCH_READ] = "read", [TOUCH_WRITE] = "write", [TOUCH_ATOMIC] = "atomic"};
    const struct act *act = &party->step->act;
    struct blamed_launch *launch = act->kind == STEP_KERNEL ? scratch_alloc(sizeof *launch) : NULL;
    if (!launch) return;
    uint32_t size = 0;
    *launch = (struct blamed_launch){kernel_signature(act->kernel),
                                     act->shape,
                                     (uintptr_t)act->stream,
                                     finding->stack,
                                     .in_graph = act->graph_launch,
                                     .times = 1,
                                     .location = location_of_party(party, &size)};
    if (act->graph_launch) launch->graph_stack = site_stack(act->graph_site, NULL);
    finding->launches = launch;
    finding->launch_count = 1;
    finding->certain = true;
    if (party->claim->is_recorded) finding->access = (struct kernel_access){"global", ops[party->claim->touch], size};
}

/* The memory as it was at that step, whatever has become of it since. */
static struct pointer pointer_at(uintptr_t address, const struct step *step) {
    struct pointer pointer = {address, .state = POINTER_LIVE};
    if (!allocations_find_as_of(address, step->time, &pointer.allocation)) return (struct pointer){.address = address};
    pointer_narrow(&pointer, step->time);
    return pointer;
}

static const char *headline(const struct step *earlier, const struct step *later) {
    if (!later->act.stream) return "race between the host and a stream";
    if (later->overlapped == earlier->number) return "race between a dependent launch and the kernel before it";
    bool is_one_graph = later->act.graph_launch && later->act.graph_launch == earlier->act.graph_launch;
    return is_one_graph ? "race between two branches of a graph" : "race between two streams";
}

static void explain(const struct race *race, struct explanation *explanation) {
    const struct party *earlier = &race->parties[0];
    const struct party *later = &race->parties[1];
    struct pointer pointer = pointer_at(race->address, earlier->step);
    bool is_freed = race->is_reused || later->step->act.kind == STEP_FREE;
    struct stack other = race_stack(earlier->step);
    explain_as(explanation, is_freed ? CAUSE_FREED_TOO_SOON : CAUSE_MISSING_WAIT,
               "%s %s %s that %s %s at %s, and nothing makes it wait for that", actor(later->step), race_verb(later),
               race->is_reused ? "reused memory" : "bytes", actor(earlier->step), race_verb(earlier),
               stack_text_place(&other));
    bool can_be_a_flag = earlier->claim->touch == TOUCH_ATOMIC && later->step->act.kind == STEP_HOST;
    if (can_be_a_flag || earlier->claim->touch == TOUCH_HOLD || later->claim->touch == TOUCH_HOLD)
        explanation->likelihood = "likely";
    explain_hint(explanation, "%s", race_hint(race, &pointer.allocation));
    explain_pointer(explanation, "address", &pointer);
    if (race->is_reused) pointer = pointer_at(race->address, later->step);
    if (race->is_reused) explain_pointer(explanation, "reused as", &pointer);
    explain_place(explanation, "conflicts", earlier->step->act.deed.site,
                  scratch_printf("conflicts with %s", race_subject(earlier->step)), 0);
}

/* The two lines are one finding, whichever came first. */
static uint64_t key_of(const struct race *race) {
    uint64_t key = hash_text(HASH_START, "stream-race");
    return site_hash(key, race->parties[0].step->act.deed.site) + site_hash(key, race->parties[1].step->act.deed.site);
}

static void add_finding(void *data) {
    const struct race *race = data;
    const struct step *earlier = race->parties[0].step;
    const struct step *later = race->parties[1].step;
    const struct context *context = earlier->timeline->context;
    struct finding finding = {.kind = kinds_name(KIND_STREAM_RACE),
                              .severity = SEVERITY_ERROR,
                              .message = headline(earlier, later),
                              .call = later->act.stream ? later->act.deed.call : NULL,
                              .stack = race_stack(later),
                              .diagram = race_diagram(race),
                              .gpu = context ? context->gpu : NULL};
    add_launch(&finding, &race->parties[1]);
    struct explanation explanation = {0};
    explain(race, &explanation);
    explanation_attach(&explanation, &finding);
    if (finding.related_count) {
        struct related *conflict = (struct related *)&finding.related[finding.related_count - 1];
        conflict->stack = race_stack(earlier);
        conflict->location = location_of_party(&race->parties[0], &(uint32_t){0});
    }
    findings_add(&finding, key_of(race));
}

void race_report(const struct race *race) {
    if (!findings_repeat(key_of(race))) lock_run(add_finding, (void *)race);
}
