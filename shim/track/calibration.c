#include "track/calibration.h"

#include "core/driver.h"
#include "core/own_stack.h"
#include "track/contexts.h"
#include "track/launch.h"
#include "track/layout.h"
#include "track/own_calls.h"

enum { ROWS = 4096, PITCH = 4, WIDTH = 3, STREAMS = 2, SETS_MAX = 32, WATCHES_MAX = 64 };

/* The streams end in different turns of their rings, which tells a node's generation from a constant. Each slot
 * that is used takes memory on the GPU. */
static const size_t set_counts[STREAMS] = {17, 1};
static const double LIMIT_SECONDS = 5;

static atomic_bool is_tried;
static void *page; /* it stays pinned, since unpinning waits for the whole context */

struct trial {
    uint64_t page_address;
    void *streams[STREAMS];
    uint8_t value; /* of the last set */
    double deadline;
    int code; /* of the first call that failed */
};

static bool note(struct trial *trial, int code) {
    if (!trial->code) trial->code = code;
    return !trial->code;
}

static bool queue_set(struct trial *trial, void *stream) {
    return note(trial, DRIVER(cuMemsetD2D8Async, trial->page_address, PITCH, ++trial->value, WIDTH, ROWS, stream));
}

static bool is_busy(struct trial *trial, void *stream) {
    int code = DRIVER(cuStreamQuery, stream);
    if (code == CODE_NOT_READY && seconds_now() < trial->deadline) return true;
    note(trial, code);
    return false;
}

static bool finish(struct trial *trial, void *stream) {
    while (is_busy(trial, stream)) continue;
    return !trial->code;
}

static uintptr_t holder_of(const struct layout *layout, void *stream) {
    return layout_follow(layout_follow((uintptr_t)stream, layout->object_at), layout->holder_at);
}

static enum progress progress_now(struct token token) { return progress_peek(&(struct slot_reader){0}, token); }

/* Each kernel must get a token of its own from the one holder, and all must be finished after a wait. */
static bool follows_kernels(struct trial *trial, const struct layout *layout, void *stream, size_t count) {
    struct token tokens[SETS_MAX];
    uintptr_t holder = 0;
    bool follows = true;
    for (size_t i = 0; follows && i < count && queue_set(trial, stream); i++) {
        if (i == 0) holder = holder_of(layout, stream);
        tokens[i] = layout_token_in(layout, holder);
        follows = tokens[i].slot && holder == holder_of(layout, stream);
        for (size_t j = 0; j < i; j++)
            follows &= tokens[j].slot != tokens[i].slot || tokens[j].finished != tokens[i].finished;
    }
    follows &= finish(trial, stream);
    for (size_t i = 0; follows && i < count; i++) follows = progress_now(tokens[i]) == PROGRESS_FINISHED;
    return follows;
}

static size_t rows_written(const struct trial *trial) {
    size_t count = 0;
    for (size_t row = 0; row < ROWS; row += ROWS / 16) count += ((volatile uint8_t *)page)[row * PITCH] == trial->value;
    return count;
}

/* The token must say "running" before the set's bytes come, and "finished" only after. A look can miss that. */
static bool sees_one_run(struct trial *trial, const struct layout *layout, void *stream) {
    uintptr_t holder = holder_of(layout, stream);
    struct token token = queue_set(trial, stream) ? layout_token_in(layout, holder) : (struct token){0};
    bool has_run = launch_blocks();
    bool is_true = token.slot != NULL;
    size_t written_at_end = 0;
    for (bool goes_on = is_true; goes_on;) {
        bool has_begun = rows_written(trial) > 0;
        enum progress progress = progress_now(token);
        written_at_end = rows_written(trial);
        has_run |= progress == PROGRESS_RUNNING;
        is_true &= progress != PROGRESS_QUEUED || !has_begun;
        goes_on = progress != PROGRESS_FINISHED && (is_busy(trial, stream) || progress_now(token) == PROGRESS_FINISHED);
    }
    return finish(trial, stream) && has_run && is_true && written_at_end == rows_written(trial);
}

static bool holds_true(struct trial *trial, const struct layout *layout) {
    for (size_t i = 0; i < STREAMS; i++) {
        if (!follows_kernels(trial, layout, trial->streams[i], set_counts[i])) return false;
    }
    for (size_t i = 0; i < WATCHES_MAX && !trial->code; i++) {
        if (sees_one_run(trial, layout, trial->streams[0])) return true;
    }
    return false;
}

static void complete(const struct trial *trial, struct layout *layout) {
    struct layout_sample samples[STREAMS] = {0};
    for (size_t i = 0; i < STREAMS; i++) {
        samples[i].object = layout_follow((uintptr_t)trial->streams[i], layout->object_at);
        samples[i].token = layout_token_in(layout, holder_of(layout, trial->streams[i]));
        DRIVER(cuStreamGetId, trial->streams[i], &samples[i].id);
    }
    layout_complete(layout, samples, STREAMS);
}

/* Returns null, or why there is no layout. */
static const char *find_layout(struct trial *trial) {
    struct layout proposals[PROPOSALS_MAX];
    size_t count = 0;
    note(trial, own_calls_pin(&page, (size_t)ROWS * PITCH, &trial->page_address));
    for (size_t i = 0; i < STREAMS && !trial->code; i++)
        note(trial, DRIVER(cuStreamCreateWithPriority, &trial->streams[i], STREAM_NON_BLOCKING, 0));
    if (!trial->code && queue_set(trial, trial->streams[0]) && finish(trial, trial->streams[0]))
        count = layout_propose(trial->streams[0], proposals);
    for (size_t i = 0; i < count && !trial->code; i++) {
        if (!holds_true(trial, &proposals[i])) continue;
        complete(trial, &proposals[i]);
        driver_layout = proposals[i];
        return driver_layout.id_at == NO_OFFSET ? "the driver's streams could not be told apart" : NULL;
    }
    return trial->code == CODE_NOT_READY ? "the GPU was too busy to try out the driver's record of progress"
           : trial->code                 ? "the driver refused the work that finds its record of progress"
           : count                       ? "the driver's record of progress did not match our own kernels"
                                         : "the driver's record of progress was not found";
}

static void calibrate(void *context) {
    struct trial trial = {.deadline = seconds_now() + LIMIT_SECONDS};
    struct own_calls calls;
    if (own_calls_enter(&calls, context) && !is_tried) {
        const char *failure = find_layout(&trial);
        for (size_t i = 0; i < STREAMS && trial.streams[i]; i++) DRIVER(cuStreamDestroy_v2, trial.streams[i]);
        if (failure) progress_give_up(failure);
        if (!failure) progress_switch_on();
        is_tried = true;
    }
    own_calls_leave(&calls);
}

int calibration_on_context(struct call *call) {
    int code = contexts_on_create(call);
    if (code != CODE_SUCCESS || is_tried || !progress_is_wanted()) return code;
    void *handle = *(void **)call_pointer(call, 0);
    if (call->hook->variant == CONTEXT_GREEN) DRIVER(cuCtxFromGreenCtx, &handle, handle);
    struct context *context = contexts_find(handle);
    if (context) own_stack_run(calibrate, context);
    return code;
}
