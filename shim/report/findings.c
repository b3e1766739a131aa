#include "report/findings.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "process/coverage.h"
#include "process/fork_guard.h"
#include "process/lock.h"
#include "process/settings.h"
#include "report/finding_json.h"
#include "report/finding_text.h"
#include "report/identity.h"
#include "report/origin.h"
#include "report/output.h"
#include "report/record.h"
#include "report/suppressions.h"
#include "report/this_process.h"
#include "stack/source.h"
#include "util/hash.h"
#include "util/map.h"
#include "util/path.h"

enum { SITES_MAX = 200000 };
enum { PLACES_MAX = 1 << 17 }; /* for each severity; a finding that blames a launch is kept all the same */

static struct suppressions rules;

static struct {
    struct map by_site; /* with the test, but for a note */
    struct map by_place;
    struct map recorded; /* each place with its test, and with the rules that it matched */
    const struct finding_tally *tallies;
    _Atomic uint64_t distinct[SEVERITY_COUNT], suppressed;
    _Atomic uint64_t error_events, failures;
    bool advised_on_lines, notes_stopped;
} state;

static void warn_of_rule(const char *problem) { output_warning("%s; going on without that", problem); }

void findings_read_suppressions(void) {
    static bool have_read; /* a forked child inherits them */
    char path[PATH_MAX];
    if (have_read || !settings()->suppress) return;
    have_read = true;
    suppressions_read(&rules, path_expand(settings()->suppress, path) ? path : settings()->suppress, warn_of_rule);
}

static _Atomic uint64_t *distinct_like(const struct finding_tally *tally) {
    return tally->is_suppressed ? &state.suppressed : &state.distinct[tally->severity];
}

static void count_events(const struct finding_tally *tally) {
    state.failures += tally->severity == SEVERITY_ERROR;
    state.error_events += tally->severity == SEVERITY_ERROR && !tally->is_suppressed;
}

static void count(struct finding_tally *tally) {
    *distinct_like(tally) += tally->count++ == 0;
    count_events(tally);
}

bool findings_repeat(uint64_t site) {
    lock_acquire();
    struct finding_tally *tally = map_get(&state.by_site, site);
    if (!tally) tally = map_get(&state.by_site, hash_text(site, this_process_test()));
    if (tally) count(tally);
    lock_release();
    return tally != NULL;
}

/* A finding shows one line of source: that inside the kernel, or else that of its place. */
static void attach_source(struct finding *finding) {
    if (finding->severity == SEVERITY_NOTE || finding_place_is_in_doubt(finding)) return;
    if (!finding->launch_count) {
        source_attach(&finding->stack);
    } else if (!finding->launches->location.stack.source) {
        source_attach(&finding->launches->stack);
    }
}

static uint64_t identify(struct finding *finding, uint64_t *matched) {
    struct identity identity = identity_assign(finding);
    this_process_describe(&finding->origin);
    *matched = suppressions_match(&rules, finding);
    return hash_number(hash_number(identity.lines ^ identity.paths, identity.id), *matched != 0);
}

uint64_t findings_identify(struct finding *finding) { return identify(finding, &(uint64_t){0}); }

const char *findings_text(const struct finding *finding) {
    const struct stack *stack = finding_place(finding);
    bool advises =
        !state.advised_on_lines && !stack->python && stack->count && stack->frames[0].module && !stack->frames[0].file;
    state.advised_on_lines |= advises && finding->severity != SEVERITY_NOTE;
    return finding_text(finding, (struct text_style){.color = output_wants_color(), .advise_on_lines = advises});
}

void findings_show(struct finding_tally *tally, const char *text) {
    if (!tally->is_shown) output_text(text);
    tally->is_shown = true;
}

static void remember(struct map *map, uint64_t key, void *value) {
    if (map->count == SITES_MAX) map_clear(map); /* it only saves work */
    map_put(map, key, value);
}

/* Whoever sums up the job needs each test that failed, and each rule that was of use. */
static void write_record(const struct finding *finding, uint64_t place, uint64_t matched, bool is_new) {
    if (!output_wants_records() || (!is_new && finding->severity == SEVERITY_NOTE)) return;
    uint64_t key = hash_number(hash_text(place, origin_test(&finding->origin)), matched);
    if (map_get(&state.recorded, key)) return;
    if (!finding->attempt) remember(&state.recorded, key, &state);
    record_write(finding_json(finding, matched ? "suppressed" : is_new ? "finding" : "repeat"));
}

static struct finding_tally *add_tally(struct finding_tally first, uint64_t place) {
    struct finding_tally *tally = malloc(sizeof *tally);
    if (!tally) return NULL;
    *tally = first;
    tally->next = state.tallies;
    state.tallies = tally;
    map_put(&state.by_place, place, tally);
    return tally;
}

void findings_stop_notes(void) { state.notes_stopped = true; }

static struct finding_tally first_tally(const struct finding *finding, uint64_t matched) {
    struct finding_tally first = {
        .place = identity_place(finding), .severity = finding->severity, .is_suppressed = matched != 0};
    memcpy(first.id, finding->id, sizeof first.id);
    return first;
}

static uint64_t with_test(uint64_t site, const struct finding *finding) {
    return finding->severity == SEVERITY_NOTE ? site : hash_text(site, finding->origin.test);
}

void findings_add(struct finding *finding, uint64_t site) {
    if (state.notes_stopped && finding->severity == SEVERITY_NOTE) return;
    uint64_t matched;
    uint64_t place = identify(finding, &matched);
    struct finding_tally first = first_tally(finding, matched);
    struct finding_tally *tally = map_get(&state.by_place, place);
    if (!tally && *distinct_like(&first) >= PLACES_MAX && finding->launch_count == 0) {
        coverage_add_loss(1, "there were too many distinct ones", "the later findings");
        count_events(&first);
        return;
    }
    attach_source(finding);
    write_record(finding, place, matched, !tally || !tally->count);
    if (!tally) tally = add_tally(first, place);
    struct finding_tally *counted = tally ? tally : &first;
    bool has_text = !matched && (finding->severity != SEVERITY_NOTE || settings()->verbose);
    if (has_text && !counted->is_shown) findings_show(counted, findings_text(finding));
    count(counted);
    if (tally && !finding->origin.earlier_test) remember(&state.by_site, with_test(site, finding), tally);
}

struct finding_tally *findings_add_unsettled(struct finding *finding, uint64_t *site) {
    uint64_t matched;
    uint64_t place = identify(finding, &matched);
    struct finding_tally *tally = matched ? NULL : map_get(&state.by_place, place);
    if (!tally && !matched && state.by_place.count < PLACES_MAX) tally = add_tally(first_tally(finding, 0), place);
    if (!tally) {
        finding->attempt = 0;
        findings_add(finding, *site);
        return NULL;
    }
    attach_source(finding);
    if (!findings_hold_back(tally, ROUNDS_RECORDED)) write_record(finding, place, 0, !tally->count);
    findings_count_unsettled(tally);
    *site = with_test(*site, finding);
    return tally;
}

void findings_count_unsettled(struct finding_tally *tally) {
    *distinct_like(tally) += tally->count++ == 0;
    state.failures++;
}

void findings_settle(uint64_t times) { state.error_events += times; }

void findings_remember(struct finding_tally *tally, uint64_t site) { remember(&state.by_site, site, tally); }

void findings_take_back(struct finding_tally *tally, uint64_t times) {
    tally->count -= times;
    *distinct_like(tally) -= tally->count == 0;
}

bool findings_want_notes(void) { return settings()->verbose || settings()->report; }

uint64_t findings_distinct(enum severity severity) { return state.distinct[severity]; }

uint64_t findings_suppressed(void) { return state.suppressed; }

uint64_t findings_error_events(void) { return state.error_events; }

uint64_t findings_failures(void) { return state.failures; }

const struct finding_tally *findings_tallies(void) { return state.tallies; }

/* Freeing the parent's findings would only copy their pages. */
static void forget(void) { memset(&state, 0, sizeof state); }

IN_FORKED_CHILD(forget)
