#include "checks/kernel/mistakes.h"

#include <inttypes.h>

#include "checks/kernel/site_lines.h"
#include "diagnose/memory_kinds.h"
#include "process/lock.h"
#include "report/findings.h"
#include "util/scratch.h"

enum { WARP = 32 };

/* A thread at a line. */
struct party {
    const struct access_site *place; /* or null */
    struct kernel_threads threads;
    enum access_op op;
};

struct story {
    const struct sighting *sighting;
    const struct failure *noticed;
    struct party own, other;
    bool has_other;
    const char *deed, *space;
    struct explanation explanation;
};

static uint32_t bits_at(uint64_t word, unsigned first, unsigned count) {
    return (uint32_t)(word >> first) % (1U << count);
}

static void split(uint32_t number, const uint32_t block[3], uint32_t index[3]) {
    for (size_t axis = 0; axis < 3; axis++) {
        index[axis] = axis < 2 && block[axis] ? number % block[axis] : number;
        number = axis < 2 && block[axis] ? number / block[axis] : 0;
    }
}

static void add_other(struct story *story, uint32_t number, bool is_warp, enum access_op op) {
    const struct sighting *sighting = story->sighting;
    story->has_other = true;
    story->other = (struct party){sighting_place(sighting->twin, sighting->violation.caller), story->own.threads, op};
    story->other.threads.known = is_warp ? KNOWN_WARP : KNOWN_THREAD;
    split(number, sighting->launch.shape.block, story->other.threads.first);
    split(number + WARP - 1, sighting->launch.shape.block, story->other.threads.last);
}

static const char *thread_text(const struct party *party) {
    const uint32_t *index = party->threads.first;
    return scratch_printf("%s (%u,%u,%u)",
                          party->threads.known == KNOWN_WARP ? "a thread in the warp of thread" : "thread", index[0],
                          index[1], index[2]);
}

static const char *line_text(const struct party *party) {
    struct stack stack = site_lines_of(party->place, NULL, party->threads).stack;
    return stack.count && stack.frames->file
               ? scratch_printf(" at %s:%d", file_name_of(stack.frames->file), stack.frames->line)
               : "";
}

static const char *array_text(const struct party *party) {
    const char *name = party->place ? party->place->variable : NULL;
    return name && strcmp(name, TRITONS_SHARED) != 0
               ? scratch_printf("the shared array `%s`", sighting_variable_name(name))
               : "shared memory";
}

/* The highest bit of an address only says that there is one. */
static void tell_unwritten(struct story *story) {
    const struct sighting *sighting = story->sighting;
    struct pointer pointer = {(uint64_t)sighting->violation.first << 1 >> 1, .state = POINTER_LIVE};
    const char *access =
        scratch_printf("the %u-byte %s", sighting->violation.span, sighting_words(story->own.op)->noun);
    bool is_shared = sighting_kind(sighting) == VIOLATION_UNWRITTEN_SHARED;
    story->space = is_shared ? "shared" : "global";
    story->deed = scratch_printf("%s %s memory that nothing wrote",
                                 story->own.op == ACCESS_ATOMIC ? "made an atomic access to" : "read", story->space);
    if (is_shared) {
        bool has_offset = story->own.place && story->own.place->variable;
        explain_as(&story->explanation, CAUSE_NONE, "%s takes bytes %s %s that no thread of its block had written",
                   access, has_offset ? scratch_printf("at offset %d of", (int32_t)pointer.address) : "of",
                   array_text(&story->own));
        explain_hint(&story->explanation,
                     "shared memory starts with what earlier blocks left there; write each element that is read, also "
                     "in threads past the end of the data, and put __syncthreads() between");
        return;
    }
    if (!allocations_find_as_of(pointer.address, sighting->launch.clock, &pointer.allocation))
        pointer.state = POINTER_UNKNOWN;
    pointer_narrow(&pointer, sighting->launch.clock);
    explain_as(&story->explanation, CAUSE_NONE, "%s is %s%s %s", access,
               pointer.address == pointer.allocation.start ? "at " : "",
               pointer.state ? pointer_offset(&pointer).chars : "in",
               pointer.state ? phrase_of_allocation(&pointer.allocation).chars : "an allocation that is gone");
    explain_pointer(&story->explanation, "unwritten", &pointer);
    explain_hint(&story->explanation, "%s",
                 memory_kind_is_frameworks(pointer.allocation.kind)
                     ? "`empty` leaves the memory as it is: write all of it first, or make it with `zeros`"
                     : "see that a kernel, a copy or a memset covers these bytes first (cudaMemset counts bytes)");
}

static int line_of(const struct party *party) {
    return party->place && party->place->location ? party->place->location->line : 0;
}

/* Either thread can have seen the other, and the finding must be the same. */
static void put_in_order(struct story *story) {
    struct party own = story->own;
    bool writes = own.op != ACCESS_READ;
    if (writes == (story->other.op != ACCESS_READ) ? line_of(&own) <= line_of(&story->other) : writes) return;
    story->own = story->other;
    story->other = own;
}

bool mistakes_is_within_warp(const struct sighting *sighting) {
    const uint32_t *block = sighting->launch.shape.block;
    struct kernel_threads own = sighting_threads(&sighting->violation);
    uint32_t number = own.first[0] + block[0] * (own.first[1] + block[1] * own.first[2]);
    return number / WARP == bits_at((uint64_t)sighting->violation.first, RECORD_WARP, 5);
}

static void tell_race(struct story *story) {
    enum violation_kind kind = sighting_kind(story->sighting);
    uint64_t record = (uint64_t)story->sighting->violation.first;
    add_other(story, bits_at(record, RECORD_WARP, 5) * WARP + bits_at(record, RECORD_LANE, 5),
              bits_at(record, RECORD_EPOCH, RECORD_WARP - RECORD_EPOCH) == LAST_EPOCH,
              kind == VIOLATION_RACE_WITH_READ    ? ACCESS_READ
              : bits_at(record, RECORD_ATOMIC, 1) ? ACCESS_ATOMIC
                                                  : ACCESS_WRITE);
    const char *array = array_text(story->own.place && story->own.place->variable ? &story->own : &story->other);
    bool is_one_warp = mistakes_is_within_warp(story->sighting);
    put_in_order(story);
    story->space = "shared";
    story->deed = "has a race in shared memory";
    static const char *const verbs[] = {
        [ACCESS_READ] = "reads", [ACCESS_WRITE] = "writes", [ACCESS_ATOMIC] = "atomically updates"};
    explain_as(&story->explanation, CAUSE_NONE, "%s %s bytes of %s%s that %s %s%s, and %s", thread_text(&story->own),
               kind == VIOLATION_RACE_WITH_COPY ? "starts a copy to" : verbs[story->own.op], array,
               line_text(&story->own), thread_text(&story->other), verbs[story->other.op], line_text(&story->other),
               kind == VIOLATION_RACE_WITH_COPY ? "has not waited for the copy" : "no barrier orders the two");
    bool is_one_line = line_of(&story->own) && line_of(&story->own) == line_of(&story->other);
    explain_hint(
        &story->explanation, "%s%s",
        kind == VIOLATION_RACE_WITH_COPY ? "wait for the copy, as with __pipeline_wait_prior, and then for the block"
        : is_one_line
            ? "give each thread its own element, use an atomic, or put a barrier between the turns of the loop"
            : "put __syncthreads() between the two, also from one turn of a loop to the next",
        is_one_warp && !is_one_line && kind != VIOLATION_RACE_WITH_COPY
            ? "; the lanes of a warp need not run in step, and __syncwarp() is enough if no other warp uses these bytes"
            : "");
}

static void tell_barriers(struct story *story) {
    add_other(story, (uint32_t)story->sighting->violation.first, false, ACCESS_READ);
    put_in_order(story);
    story->deed = "has threads that wait at different barriers";
    explain_as(&story->explanation, CAUSE_NONE, "%s waits%s while %s of the same block waits%s",
               thread_text(&story->own), line_text(&story->own), thread_text(&story->other),
               *line_text(&story->other) ? line_text(&story->other) : " elsewhere");
    explain_hint(&story->explanation,
                 "move the barrier out of the condition or the loop that differs between threads; only a thread that "
                 "has returned may miss it");
}

static void tell_mask(struct story *story) {
    uint64_t masks = (uint64_t)story->sighting->violation.first;
    bool is_left_out = sighting_kind(story->sighting) == VIOLATION_NOT_IN_MASK;
    story->deed = is_left_out ? "has a warp operation whose mask leaves out its caller"
                              : "has a warp operation to which lanes give different masks";
    explain_as(&story->explanation, CAUSE_NONE, "%s gives the mask 0x%08" PRIx32 ", %s", thread_text(&story->own),
               (uint32_t)masks,
               is_left_out ? "which lacks the bit of its own lane"
                           : scratch_printf("whose lanes 0x%08" PRIx32 " give another", (uint32_t)(masks >> 32)));
    explain_hint(&story->explanation,
                 "all lanes of a mask must make the call with that mask; take it from __ballot_sync of the condition, "
                 "before the branch");
}

static void tell_nan(struct story *story) {
    story->space = "global";
    story->deed = "stored a NaN that it had not loaded";
    explain_as(&story->explanation, CAUSE_NONE, "the NaN that %s stores was made by %s", thread_text(&story->own),
               sighting_kind(story->sighting) == VIOLATION_NAN_STORED ? "that thread" : "a thread of this launch");
    explain_hint(&story->explanation,
                 "look for 0 / 0, inf - inf, inf / inf, 0 * inf, or the root or logarithm of a negative number; an "
                 "overflow, as in exp, makes an inf");
}

static const struct {
    enum kind kind;
    void (*tell)(struct story *);
} tellers[VIOLATION_KINDS] = {
    [VIOLATION_UNWRITTEN] = {KIND_UNINITIALIZED, tell_unwritten},
    [VIOLATION_UNWRITTEN_SHARED] = {KIND_UNINITIALIZED, tell_unwritten},
    [VIOLATION_RACE_WITH_WRITE] = {KIND_SHARED_RACE, tell_race},
    [VIOLATION_RACE_WITH_READ] = {KIND_SHARED_RACE, tell_race},
    [VIOLATION_RACE_WITH_COPY] = {KIND_SHARED_RACE, tell_race},
    [VIOLATION_BARRIERS] = {KIND_BARRIER, tell_barriers},
    [VIOLATION_NOT_IN_MASK] = {KIND_BARRIER, tell_mask},
    [VIOLATION_MASKS_DIFFER] = {KIND_BARRIER, tell_mask},
    [VIOLATION_NAN_STORED] = {KIND_NAN, tell_nan},
    [VIOLATION_NAN_RELAYED] = {KIND_NAN, tell_nan},
};

enum kind mistakes_kind(const struct sighting *sighting) { return tellers[sighting_kind(sighting)].kind; }

uint64_t mistakes_key(const struct sighting *sighting) {
    const struct access_site *other = sighting_place(sighting->twin, sighting->violation.caller);
    uint64_t lines = sighting_line(sighting_own_place(sighting), NULL) + sighting_line(other, NULL);
    return sighting_key(&sighting->launch, lines, mistakes_kind(sighting));
}

static void add_conflict(const struct story *story, struct finding *finding) {
    struct related *conflict = scratch_alloc(sizeof *conflict);
    if (!conflict) return;
    *conflict = (struct related){
        "conflicts", scratch_printf("conflicts with %s of the launch", thread_text(&story->other)),
        finding->launches[0].stack, .location = site_lines_of(story->other.place, NULL, story->other.threads)};
    finding->related = conflict;
    finding->related_count = 1;
}

static void add_finding(void *data) {
    struct story *story = data;
    const struct sighting *sighting = story->sighting;
    tellers[sighting_kind(sighting)].tell(story);
    struct finding finding = sighting_finding(&sighting->launch, story->noticed, mistakes_kind(sighting), story->deed);
    if (mistakes_kind(sighting) == KIND_NAN) finding.severity = SEVERITY_WARNING;
    finding.gpu = sighting->gpu;
    if (story->space)
        finding.access =
            (struct kernel_access){story->space, sighting_words(story->own.op)->name, sighting->violation.span};
    explanation_attach(&story->explanation, &finding);
    if (finding.launch_count) finding.launches[0].location = site_lines_of(story->own.place, NULL, story->own.threads);
    if (finding.launch_count && story->has_other) add_conflict(story, &finding);
    sighting_add(&finding, line_of(&story->own), mistakes_key(sighting));
}

void mistakes_report(const struct sighting *sighting, const struct failure *noticed) {
    struct party own = {sighting_own_place(sighting), sighting_threads(&sighting->violation), sighting_op(sighting)};
    if (!findings_repeat(mistakes_key(sighting))) lock_run(add_finding, &(struct story){sighting, noticed, .own = own});
}
