#include "report/findings.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#include "core/hash.h"
#include "core/lock.h"
#include "core/map.h"
#include "core/scratch.h"
#include "core/settings.h"
#include "report/finding_json.h"
#include "report/finding_text.h"
#include "report/output.h"
#include "report/record.h"

enum { ID_FUNCTIONS = 3, SITES_MAX = 200000 };

static struct {
    struct map by_site;
    struct map by_place;
    const struct finding_tally *tallies;
    _Atomic uint64_t distinct[SEVERITY_COUNT];
    _Atomic uint64_t error_events;
    bool advised_on_lines;
} state;

static void count(struct finding_tally *tally) {
    tally->count++;
    if (tally->severity == SEVERITY_ERROR) state.error_events++;
}

bool findings_repeat(uint64_t site) {
    lock_acquire();
    struct finding_tally *tally = map_get(&state.by_site, site);
    if (tally) count(tally);
    lock_release();
    return tally != NULL;
}

static uint64_t hash_position(uint64_t hash, const struct frame *frame) {
    if (frame->file) return hash_number(hash_text(hash, frame->file), (uint64_t)frame->line);
    return hash_number(hash_text(hash, frame->module), frame->offset);
}

/* The id holds names alone. `lines` tells apart the lines within those functions. */
struct identity {
    uint64_t id, lines;
    const char *previous;
    size_t functions;
};

static void add_frame(struct identity *identity, const struct frame *frame) {
    if (identity->functions == ID_FUNCTIONS) return;
    if (frame->function && strcmp(frame->function, identity->previous) == 0) return; /* recursion */
    identity->lines = hash_position(identity->lines, frame);
    if (!frame->function) return;
    identity->previous = frame->function;
    identity->id = hash_text(identity->id, frame->function);
    identity->functions++;
}

/* Under Python the user's functions are Python's: the native ones are the same for every caller. */
static void add_stack(struct identity *identity, const struct stack *stack) {
    const struct python_stack *python = stack->python;
    if (!python_has_frames(python)) {
        for (size_t i = 0; i < stack->count; i++) add_frame(identity, &stack->frames[i]);
        return;
    }
    if (stack->count) identity->lines = hash_position(identity->lines, &stack->frames[0]);
    size_t user = python_user_frame(python);
    for (size_t i = user; i < python->count; i++) {
        const struct python_frame *frame = python->frames[i];
        if (frame->origin > python->frames[user]->origin) continue;
        if (i > user && frame != python->frames[i - 1]) identity->previous = ""; /* many functions are `forward` */
        add_frame(identity, &(struct frame){.function = frame->function, .file = frame->file, .line = frame->line});
    }
}

uint64_t findings_identify(struct finding *finding) {
    bool blames = finding->launch_count > 0;
    uint64_t id = hash_text(HASH_START, finding->kind);
    id = hash_text(id, blames ? NULL : finding->call);
    id = hash_number(id, (uint64_t)finding->error.code);
    id = hash_text(id, blames ? finding->launches[0].kernel : finding->kernel);

    struct identity identity = {.id = id, .lines = hash_number(HASH_START, finding->severity), .previous = ""};
    identity.lines = hash_text(identity.lines, finding->side);
    add_stack(&identity, finding_place(finding));
    snprintf(finding->id, sizeof finding->id, "%016" PRIx64, identity.id);
    return hash_number(identity.lines, identity.id);
}

/* A wrapper repeats the text in its summary, once for each place. */
static void write_records(const struct finding *finding, uint64_t place, const char *text) {
    json_t *record = finding_json(finding);
    record_report(record);
    record_set_text(record, "place", scratch_printf("%" PRIx64, place));
    record_set_text(record, "text", text);
    record_collect(record);
}

static void write_finding(const struct finding *finding, uint64_t place) {
    bool shown = finding->severity != SEVERITY_NOTE || settings()->verbose;
    const struct stack *stack = finding_place(finding);
    bool lacks_lines = !stack->python && stack->count && !stack->frames[0].file;
    struct text_style style = {.advise_on_lines = !state.advised_on_lines && lacks_lines};
    const char *plain = shown ? finding_text(finding, style) : NULL;
    if (output_wants_records()) write_records(finding, place, plain);
    if (!shown) return;
    style.color = output_wants_color();
    output_text(style.color ? finding_text(finding, style) : plain);
    state.advised_on_lines |= style.advise_on_lines && finding->severity != SEVERITY_NOTE;
}

static struct finding_tally *add_tally(const struct finding *finding, uint64_t place) {
    struct finding_tally *tally = calloc(1, sizeof *tally);
    if (!tally) return NULL;
    memcpy(tally->id, finding->id, sizeof tally->id);
    tally->severity = finding->severity;
    tally->next = state.tallies;
    state.tallies = tally;
    map_put(&state.by_place, place, tally);
    return tally;
}

void findings_add(struct finding *finding, uint64_t site) {
    uint64_t place = findings_identify(finding);
    struct finding_tally *tally = map_get(&state.by_place, place);
    if (!tally) {
        state.distinct[finding->severity]++;
        write_finding(finding, place);
        tally = add_tally(finding, place);
    }
    count(tally ? tally : &(struct finding_tally){.severity = finding->severity});
    if (state.by_site.count == SITES_MAX) map_clear(&state.by_site); /* it only saves time */
    if (tally) map_put(&state.by_site, site, tally);
}

bool findings_want_notes(void) { return settings()->verbose || settings()->report; }

uint64_t findings_distinct(enum severity severity) { return state.distinct[severity]; }

uint64_t findings_error_events(void) { return state.error_events; }

const struct finding_tally *findings_tallies(void) { return state.tallies; }

/* Freeing the parent's findings would only copy their pages. */
static void forget(void) { memset(&state, 0, sizeof state); }

ON_LOAD static void forget_at_fork(void) { pthread_atfork(NULL, NULL, forget); }
