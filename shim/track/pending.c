#include "track/pending.h"

#include "core/lock.h"
#include "track/contexts.h"

static struct pending launches[PENDING_MAX];
static _Atomic size_t launch_count;
static uint64_t lost_count;
static _Atomic uint64_t ticks;

uint64_t pending_now(void) { return ++ticks; }

static void remove_at(size_t index) {
    launch_count--;
    memmove(&launches[index], &launches[index + 1], (launch_count - index) * sizeof *launches);
}

static struct pending *find(uint64_t ticket) {
    for (size_t i = launch_count; i-- > 0;) {
        if (launches[i].ticket == ticket) return &launches[i];
    }
    return NULL;
}

/* A later launch on the same stream can stand in for an earlier one: whatever settles it settles both. */
static void make_room(void) {
    for (size_t old = 0; old < launch_count; old++) {
        for (size_t later = old + 1; later < launch_count && launches[old].submitted; later++) {
            if (!streams_same(launches[old].stream, launches[later].stream)) continue;
            if (launches[later].submitted < launches[old].submitted) continue;
            launches[later].earlier += 1 + launches[old].earlier;
            if (launches[old].state == PENDING_BLOCKING) launches[later].state = PENDING_BLOCKING;
            remove_at(old);
            return;
        }
    }
    lost_count += 1 + launches[0].earlier;
    remove_at(0);
}

uint64_t pending_add(const struct launch *launch, struct stream_key stream, enum pending_state state) {
    uint64_t ticket = pending_now();
    lock_acquire();
    if (launch_count == PENDING_MAX) make_room();
    launches[launch_count++] = (struct pending){.ticket = ticket, .state = state, .launch = *launch, .stream = stream};
    lock_release();
    return ticket;
}

void pending_submit(uint64_t ticket, enum pending_state state) {
    lock_acquire();
    struct pending *pending = find(ticket);
    if (pending) {
        pending->state = state;
        if (!pending->submitted) pending->submitted = pending_now();
    }
    lock_release();
}

void pending_remove(uint64_t ticket) {
    lock_acquire();
    struct pending *pending = find(ticket);
    if (pending) remove_at((size_t)(pending - launches));
    lock_release();
}

typedef bool stream_test(struct stream_key stream, const void *wanted);

static bool is_stream(struct stream_key stream, const void *key) {
    return streams_same(stream, *(const struct stream_key *)key);
}

static bool is_in_context(struct stream_key stream, const void *context) { return stream.context == context; }

static bool is_on_gpu(struct stream_key stream, const void *index) {
    const struct gpu *gpu = contexts_gpu(stream.context);
    return gpu && gpu->index == *(const int *)index;
}

static void settle(stream_test *test, const void *wanted, uint64_t began) {
    lock_acquire();
    for (size_t i = launch_count; i-- > 0;) {
        if (launches[i].submitted && launches[i].submitted < began && test(launches[i].stream, wanted)) remove_at(i);
    }
    lock_release();
}

void pending_settle_stream(struct stream_key stream, uint64_t began) { settle(is_stream, &stream, began); }

bool pending_blocks(struct stream_key stream) {
    bool blocks = false;
    lock_acquire();
    for (size_t i = 0; i < launch_count; i++) {
        blocks |= launches[i].state == PENDING_BLOCKING && streams_same(launches[i].stream, stream);
    }
    lock_release();
    return blocks;
}

const struct pending *pending_all(size_t *count, uint64_t *lost) {
    *count = launch_count;
    *lost = lost_count;
    return launches;
}

int pending_on_stream_wait(struct call *call) {
    struct stream_key stream;
    bool known =
        launch_count && streams_identify(streams_resolve(call, call_pointer(call, 0)), &stream) == CODE_SUCCESS;
    uint64_t began = pending_now();
    int code = call_real(call);
    if (code == CODE_SUCCESS && known) pending_settle_stream(stream, began);
    return code;
}

int pending_on_context_wait(struct call *call) {
    uint64_t began = pending_now();
    int code = call_real(call);
    if (code != CODE_SUCCESS || !launch_count) return code;
    void *context = (void *)args_named(call->hook->function, call->args, "ctx");
    settle(is_in_context, context ? context : contexts_current(), began);
    return code;
}

int pending_on_context_end(struct call *call) {
    int code = call_real(call);
    if (code != CODE_SUCCESS) return code;
    if (strcmp(call_name(call), "cuCtxDestroy") == 0) {
        settle(is_in_context, call_pointer(call, 0), pending_now());
    } else {
        settle(is_on_gpu, &(int){(int)call_word(call, 0)}, pending_now());
    }
    return code;
}
