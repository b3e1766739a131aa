#include "track/pending.h"

#include "core/lock.h"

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
            launches[later].earlier += !launches[old].launch.is_copy + launches[old].earlier;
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

bool pending_any(void) { return launch_count > 0; }

void pending_settle(pending_test *test, const void *wanted, uint64_t began) {
    lock_acquire();
    for (size_t i = launch_count; i-- > 0;) {
        if (launches[i].submitted && launches[i].submitted < began && test(&launches[i], wanted)) remove_at(i);
    }
    lock_release();
}

static bool is_on_stream(const struct pending *pending, const void *key) {
    return streams_same(pending->stream, *(const struct stream_key *)key);
}

void pending_settle_stream(struct stream_key stream, uint64_t began) { pending_settle(is_on_stream, &stream, began); }

size_t pending_streams(struct pending_stream streams[PENDING_MAX]) {
    size_t count = 0;
    lock_acquire();
    for (const struct pending *pending = launches; pending < launches + launch_count; pending++) {
        bool is_new = !pending->handle_is_gone;
        for (size_t i = 0; is_new && i < count; i++) is_new = !streams_same(streams[i].key, pending->stream);
        if (is_new) streams[count++] = (struct pending_stream){pending->launch.stream, pending->stream};
    }
    lock_release();
    return count;
}

bool pending_drop_handles(pending_test *test, const void *wanted) {
    bool any = false;
    lock_acquire();
    for (struct pending *pending = launches; pending < launches + launch_count; pending++) {
        if (!pending->handle_is_gone && test(pending, wanted)) any = pending->handle_is_gone = true;
    }
    lock_release();
    return any;
}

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
