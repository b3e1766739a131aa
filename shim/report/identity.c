#include "report/identity.h"

#include <inttypes.h>
#include <stdio.h>

#include "util/hash.h"
#include "util/scratch.h"

enum { ID_FUNCTIONS = 3 };

static void add_position(struct identity *identity, const struct frame *frame) {
    const char *path = frame->file ? frame->file : frame->module;
    identity->lines = hash_text(identity->lines, path ? file_name_of(path) : NULL);
    identity->lines = hash_number(identity->lines, frame->file ? (uint64_t)frame->line : frame->offset);
    identity->paths = hash_text(identity->paths, path);
}

static void add_frame(struct identity *identity, const struct frame *frame) {
    if (identity->functions == ID_FUNCTIONS) return;
    if (frame->function && strcmp(frame->function, identity->previous) == 0) return; /* recursion */
    add_position(identity, frame);
    if (!frame->function) return;
    if (identity->functions == 0) identity->innermost = *frame;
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
    if (stack->count) add_position(identity, &stack->frames[0]);
    size_t user = python_user_frame(python);
    for (size_t i = user; i < python->count; i++) {
        const struct python_frame *frame = python->frames[i];
        if (frame->origin > python->frames[user]->origin) continue;
        if (i > user && frame != python->frames[i - 1]) identity->previous = ""; /* many functions are `forward` */
        add_frame(identity, &(struct frame){.function = frame->function, .file = frame->file, .line = frame->line});
    }
}

struct identity identity_of(const struct finding *finding) {
    bool blames = finding->launch_count > 0;
    uint64_t id = hash_text(HASH_START, finding->kind);
    id = hash_text(id, blames ? NULL : finding->call);
    id = hash_number(id, (uint64_t)finding->error.code);
    id = hash_text(id, blames ? finding->launches[0].kernel : finding->kernel);

    struct identity identity = {.id = id, .lines = hash_number(HASH_START, finding->severity), .previous = ""};
    identity.lines = hash_text(identity.lines, finding->side);
    add_stack(&identity, finding_place(finding));
    if (blames && finding->launches[0].location.stack.count)
        add_position(&identity, &finding->launches[0].location.stack.frames[0]);
    for (size_t i = 0; i < finding->related_count; i++) {
        if (strcmp(finding->related[i].role, "conflicts") != 0) continue;
        struct identity other = {.lines = identity.lines, .paths = identity.paths, .previous = ""};
        add_stack(&other, &finding->related[i].stack);
        identity.lines = other.lines;
        identity.paths = other.paths;
    }
    return identity;
}

struct identity identity_assign(struct finding *finding) {
    struct identity identity = identity_of(finding);
    snprintf(finding->id, sizeof finding->id, "%016" PRIx64, identity.id);
    return identity;
}

/* Ranks run the same program, though each host can have it in another folder. */
uint64_t identity_place(const struct finding *finding) {
    struct identity identity = identity_of(finding);
    return hash_text(hash_number(identity.lines, finding->origin.rank < 0 ? identity.paths : 0), finding->id);
}

const char *identity_place_text(uint64_t place) { return scratch_printf("%016" PRIx64, place); }
