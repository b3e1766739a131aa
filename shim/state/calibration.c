#include "state/calibration.h"

#include "process/driver.h"
#include "process/own_stack.h"
#include "state/contexts.h"
#include "state/launch.h"
#include "state/layout.h"
#include "state/own_calls.h"

enum { ROWS = 4096, PITCH = 4, WIDTH = 3, STREAMS = 2, SETS_MAX = 32, WATCHES_MAX = 64 };

/* The streams end in different turns of their rings, which tells a node's generation from a constant. */
static const size_t set_counts[STREAMS] = {17, 1};
static const double LIMIT_SECONDS = 5;

/* For each compute capability. A page stays pinned, since unpinning waits for the whole context. */
static struct architecture {
    atomic_bool is_tried;
    void *page;
} architectures[256];

struct trial {
    struct context *context;
    struct architecture *architecture;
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
    struct token tokens[SETS_MAX] = {0};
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
    const volatile uint8_t *page = trial->architecture->page;
    for (size_t row = 0; row < ROWS; row += ROWS / 16) count += page[row * PITCH] == trial->value;
    atomic_thread_fence(memory_order_acquire);
    return count;
}

/* The token must say "running" before the memset's bytes come, and "finished" only after. A poll can miss that. */
static bool sees_one_run(struct trial *trial, const struct layout *layout, void *stream) {
    uintptr_t holder = holder_of(layout, stream);
    struct token token = queue_set(trial, stream) ? layout_token_in(layout, holder) : (struct token){0};
    bool has_run = launch_may_block();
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

static bool begin(struct trial *trial) {
    note(trial, own_calls_pin(&trial->architecture->page, (size_t)ROWS * PITCH, &trial->page_address));
    for (size_t i = 0; i < STREAMS && !trial->code; i++)
        note(trial, DRIVER(cuStreamCreateWithPriority, &trial->streams[i], STREAM_NON_BLOCKING, 0));
    return !trial->code && queue_set(trial, trial->streams[0]) && finish(trial, trial->streams[0]);
}

static const char *why_it_failed(const struct trial *trial, bool had_layout) {
    return trial->code == CODE_NOT_READY ? "the GPU was too busy to try out the driver's record of progress"
           : trial->code                 ? "the driver refused the work that finds its record of progress"
           : had_layout                  ? "the driver's record of progress did not match our own kernels"
                                         : "the driver's record of progress was not found";
}

/* These return null, or why the record cannot be used. */

static const char *find_layout(struct trial *trial) {
    struct layout proposals[PROPOSALS_MAX];
    size_t count = begin(trial) ? layout_propose(trial->streams[0], proposals) : 0;
    for (size_t i = 0; i < count && !trial->code; i++) {
        if (!holds_true(trial, &proposals[i])) continue;
        complete(trial, &proposals[i]);
        if (proposals[i].id_at == NO_OFFSET) return "the driver's streams could not be told apart";
        driver_layout = proposals[i];
        progress_switch_on();
        return NULL;
    }
    return why_it_failed(trial, count > 0);
}

static const char *check_layout(struct trial *trial) {
    return begin(trial) && holds_true(trial, &driver_layout) ? NULL : why_it_failed(trial, true);
}

static void calibrate(void *data) {
    struct trial *trial = data;
    struct own_calls calls;
    if (own_calls_enter(&calls, trial->context) && !trial->architecture->is_tried) {
        trial->deadline = seconds_now() + LIMIT_SECONDS;
        const char *failure = progress_failure() ? NULL : progress_is_on ? check_layout(trial) : find_layout(trial);
        for (size_t i = 0; i < STREAMS && trial->streams[i]; i++) DRIVER(cuStreamDestroy_v2, trial->streams[i]);
        if (failure) progress_give_up(failure);
        trial->architecture->is_tried = true;
    }
    own_calls_leave(&calls);
}

static struct architecture *architecture_of(const struct context *context) {
    const struct gpu *gpu = context ? context->gpu : NULL;
    int capability = 10 * contexts_gpu_attribute(gpu, DEVICE_MAJOR) + contexts_gpu_attribute(gpu, DEVICE_MINOR);
    return &architectures[(size_t)capability % COUNT_OF(architectures)];
}

int calibration_on_context(struct call *call) {
    int code = contexts_on_create(call);
    if (code != CODE_SUCCESS || !needs.tokens) return code;
    struct context *context = contexts_find(contexts_created_by(call));
    struct trial trial = {.context = context, .architecture = architecture_of(context)};
    if (context && !trial.architecture->is_tried) own_stack_run(calibrate, &trial);
    if (!trial.architecture->is_tried) progress_give_up("the driver's record of progress could not be tried out");
    return code;
}
