#include "report/identity.h"

#include "core/hash.h"

enum { ID_FUNCTIONS = 3 };

/* Without the folder, which can differ between the hosts of one job. */
static uint64_t hash_position(uint64_t hash, const struct frame *frame) {
    if (frame->file) return hash_number(hash_text(hash, file_name_of(frame->file)), (uint64_t)frame->line);
    return hash_number(hash_text(hash, frame->module ? file_name_of(frame->module) : NULL), frame->offset);
}

static void add_frame(struct identity *identity, const struct frame *frame) {
    if (identity->functions == ID_FUNCTIONS) return;
    if (frame->function && strcmp(frame->function, identity->previous) == 0) return; /* recursion */
    identity->lines = hash_position(identity->lines, frame);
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
    if (stack->count) identity->lines = hash_position(identity->lines, &stack->frames[0]);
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
    return identity;
}
