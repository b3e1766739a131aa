#include "checks/streams/wait_calls.h"

#include "checks/streams/event_marks.h"
#include "checks/streams/gates.h"
#include "checks/streams/model.h"
#include "checks/streams/stream_order.h"
#include "process/driver.h"
#include "state/captures.h"
#include "state/stream_work.h"

/* Returns the timeline with the model's lock held, or null without it. */
static struct timeline *enter_stream(const struct op *op, struct act *act) {
    struct stream *stream = captures_include(op->stream) ? NULL : streams_get(op->stream);
    if (!stream) return NULL;
    *act = (struct act){STEP_OTHER, .deed = deed_of(op->call)};
    stream_order_describe(stream, act);
    if (!model_enter()) return NULL;
    struct timeline *timeline = stream_order_next(stream);
    if (!timeline) model_leave(op->call);
    return timeline;
}

int wait_calls_on_record(struct op *op) {
    int code = op_next(op);
    struct act act;
    struct timeline *timeline = code == CODE_SUCCESS ? enter_stream(op, &act) : NULL;
    if (!timeline) return code;
    event_marks_record(op->event, timelines_mark(timeline), act.deed);
    model_leave(op->call);
    return code;
}

void wait_calls_join_event(struct timeline *timeline, void *event, const struct act *act) {
    const struct event_mark *known = event_marks_find(event);
    if (!known) return;
    timelines_join(timeline, &known->mark, &(struct link){.record = known->record, .wait = act->deed});
    if (known->is_shared) model_add(timeline, act, &(struct effects){.awaits_host = true});
}

int wait_calls_on_stream_wait(struct op *op) {
    int code = op_next(op);
    struct act act;
    struct timeline *timeline = code == CODE_SUCCESS ? enter_stream(op, &act) : NULL;
    if (!timeline) return code;
    wait_calls_join_event(timeline, op->event, &act);
    model_leave(op->call);
    return code;
}

/* The mark is taken first, since other threads can add work, or record the event anew, while this one waits. */
static int wait_for(struct op *op, struct mark mark, struct link link) {
    model_leave(op->call);
    int code = op_next(op);
    bool is_news = code == CODE_SUCCESS && (mark.epoch.timeline || mark.clock);
    if (is_news) link.wait = deed_of(op->call);
    if (!model_enter()) return code;
    if (code == CODE_SUCCESS) model_waited(&mark, &link);
    timelines_release(&mark);
    model_leave(op->call);
    return code;
}

static int wait_for_event(struct op *op, void *event) {
    if (!model_enter()) return op_next(op);
    const struct event_mark *known = event_marks_find(event);
    return known ? wait_for(op, timelines_copy_mark(&known->mark), (struct link){.record = known->record})
                 : wait_for(op, (struct mark){0}, (struct link){0});
}

static int wait_for_context(struct op *op, const struct context *context) {
    uint64_t refusals = streams_refusals();
    int code = model_enter() ? wait_for(op, stream_order_mark_context(context), (struct link){0}) : op_next(op);
    if (!refusals || code != CODE_SUCCESS || !model_enter()) return code;
    if (refusals == streams_refusals()) gates_note_all_ended();
    model_leave(op->call);
    return code;
}

int wait_calls_on_synchronize(struct op *op) {
    if (op->sync.scope == SYNC_EVENT) return wait_for_event(op, op->sync.event);
    if (op->sync.scope == SYNC_CONTEXT) return wait_for_context(op, stream_work_synchronized_context(op->call));
    struct stream *stream = op->stream <= STREAM_PER_THREAD ? streams_get(op->stream) : streams_find(op->stream);
    if (!stream || !model_enter()) return op_next(op);
    return wait_for(op, stream_order_mark(stream), (struct link){0});
}

int wait_calls_on_elapsed_time(struct op *op) {
    int code = wait_for_event(op, call_pointer(op->call, 2));
    if (code != CODE_SUCCESS || !model_enter()) return code;
    const struct event_mark *start = event_marks_find(call_pointer(op->call, 1));
    if (start) timelines_wait(&start->mark, history_tick(), NULL);
    model_leave(op->call);
    return code;
}

int wait_calls_on_drain(struct op *op) { return wait_for_context(op, NULL); }

static struct context *context_argument(const struct call *call) {
    void *handle = call_pointer(call, 0);
    if (strstr(call_name(call), "Green") && DRIVER(cuCtxFromGreenCtx, &handle, handle)) return NULL;
    return contexts_find(handle ? handle : contexts_current());
}

int wait_calls_on_context_record(struct op *op) {
    int code = op_next(op);
    if (code != CODE_SUCCESS) return code;
    const struct context *context = context_argument(op->call);
    struct deed deed = deed_of(op->call);
    if (!model_enter()) return code;
    event_marks_record(call_pointer(op->call, 1), stream_order_mark_context(context), deed);
    model_leave(op->call);
    return code;
}

int wait_calls_on_context_wait(struct op *op) {
    int code = op_next(op);
    struct context *context = code == CODE_SUCCESS ? context_argument(op->call) : NULL;
    if (code != CODE_SUCCESS || !model_enter()) return code;
    const struct event_mark *known = event_marks_find(call_pointer(op->call, 1));
    if (known && context) stream_order_join_context(context, &known->mark);
    if (known && !context) timelines_wait(&known->mark, history_tick(), NULL);
    model_leave(op->call);
    return code;
}

int wait_calls_on_new_event(struct op *op) {
    int code = op_next(op);
    bool is_shared =
        strcmp(call_name(op->call), "cuEventCreate") != 0 || call_word(op->call, 1) & EVENT_BETWEEN_PROCESSES;
    if (code != CODE_SUCCESS || !model_enter()) return code;
    event_marks_forget(*(void **)call_pointer(op->call, 0));
    if (is_shared) event_marks_share(*(void **)call_pointer(op->call, 0));
    model_leave(op->call);
    return code;
}

int wait_calls_on_destroy_event(struct op *op) {
    if (!model_enter()) return op_next(op);
    event_marks_forget(call_pointer(op->call, 0));
    model_leave(op->call);
    return op_next(op);
}

static int add_work(struct op *op, struct effects effects) {
    int code = op_next(op);
    struct act act;
    struct timeline *timeline = code == CODE_SUCCESS ? enter_stream(op, &act) : NULL;
    if (!timeline) return code;
    model_add(timeline, &act, &effects);
    model_leave(op->call);
    return code;
}

int wait_calls_on_other_work(struct op *op) { return add_work(op, (struct effects){0}); }

int wait_calls_on_signal_out(struct op *op) { return add_work(op, (struct effects){.signals_host = true}); }

int wait_calls_on_wait_out(struct op *op) { return add_work(op, (struct effects){.awaits_host = true}); }
