#include "state/events.h"

#include "process/fork_guard.h"
#include "process/mutex.h"
#include "state/captures.h"
#include "state/legacy.h"
#include "state/stream_ends.h"
#include "state/submit.h"
#include "util/hash.h"

/* An event that another has pushed out is merely not known, which narrows the suspects less. */
enum { SLOTS = 8192 };

static struct slot {
    void *event;
    struct point point;
    uint64_t generation;
} slots[SLOTS];
static _Atomic uint64_t generation;
STATIC_MUTEX(mutex, RANK_EVENTS);

static struct slot *slot_of(void *event) { return &slots[hash_mix(0, (uintptr_t)event) % SLOTS]; }

static struct point point_of(void *event) {
    mutex_lock(&mutex);
    struct slot slot = *slot_of(event);
    mutex_unlock(&mutex);
    return slot.event == event && slot.generation == generation ? slot.point : (struct point){0};
}

static void set_point(void *event, struct point point) {
    mutex_lock(&mutex);
    if (point.history || slot_of(event)->event == event) *slot_of(event) = (struct slot){event, point, generation};
    mutex_unlock(&mutex);
}

/* If the event was recorded again during a call, it is not known which record the call saw. */
static bool still_stands_for(void *event, struct point point) {
    struct point now = point_of(event);
    return now.history == point.history && now.position == point.position;
}

void events_forget_all(void) { generation++; }

int events_on_record(struct call *call) {
    void *handle = streams_argument(call);
    struct stream *stream = captures_include(handle) ? NULL : streams_get(handle);
    if (stream && stream->kind == STREAM_IS_LEGACY && submit_lock(stream)) {
        legacy_join(stream);
        submit_unlock(stream);
    }
    if (stream && stream->thread) stream_ends_watch_thread();
    struct point point = stream ? history_point(&stream->history) : (struct point){0};
    set_point(call_pointer(call, 0), (struct point){0});
    int code = call_real(call);
    if (code == CODE_SUCCESS) set_point(call_pointer(call, 0), point);
    return code;
}

int events_on_record_elsewhere(struct call *call) {
    set_point(call_pointer(call, 1), (struct point){0});
    return call_real(call);
}

int events_on_destroy(struct call *call) {
    set_point(call_pointer(call, 0), (struct point){0});
    return call_real(call);
}

int events_on_stream_wait(struct call *call) {
    struct point point = point_of(call_pointer(call, 1));
    if (point.history && point_has_finished(point)) return call_real(call);
    return submit_call(call, &(struct work){.kind = point.history ? WORK_WAIT : WORK_PAUSE, .awaited = point}, 0);
}

int events_on_sync(struct call *call) {
    void *event = call_pointer(call, call->hook->variant);
    struct point point = point_of(event);
    int code = call_real(call);
    bool is_news = point.history && point.history->confirmed < point.position;
    if (code == CODE_SUCCESS && is_news && still_stands_for(event, point)) history_finish(point);
    return code;
}

static void forget(void) { generation++; }

IN_FORKED_CHILD(forget)
