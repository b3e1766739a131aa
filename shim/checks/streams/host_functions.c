#include "checks/streams/host_functions.h"

#include <stdlib.h>

#include "checks/streams/gates.h"
#include "checks/streams/model.h"
#include "checks/streams/stream_order.h"
#include "state/captures.h"

/* The driver's thread takes no lock here, since the holder can be waiting for the driver. */
struct news {
    struct news *next;
    struct host_function *of;
    uint64_t time;
};

struct host_function {
    union {
        void (*plain)(void *data);
        void (*callback)(void *stream, int status, void *data);
    };
    void *data;
    struct mark mark;
    uint64_t number; /* of its step */
    struct news begun, ended;
};

static struct news *_Atomic latest;

static void tell(struct host_function *function, struct news *news) {
    *news = (struct news){latest, function, history_tick()};
    while (!atomic_compare_exchange_weak(&latest, &news->next, news)) continue;
}

static void run_plain(void *data) {
    struct host_function *function = data;
    tell(function, &function->begun);
    function->plain(function->data);
    tell(function, &function->ended);
}

static void run_callback(void *stream, int status, void *data) {
    struct host_function *function = data;
    tell(function, &function->begun);
    function->callback(stream, status, function->data);
    tell(function, &function->ended);
}

void host_functions_catch_up(void) {
    if (!latest) return;
    struct news *oldest = NULL;
    for (struct news *news = atomic_exchange(&latest, NULL), *next; news; oldest = news, news = next) {
        next = news->next;
        news->next = oldest;
    }
    for (struct news *news = oldest, *next; news; news = next) {
        struct host_function *function = news->of;
        next = news->next;
        if (news == &function->begun) {
            model_may_have_waited(&function->mark, news->time);
            continue;
        }
        gates_note_end(function->number, news->time);
        timelines_release(&function->mark);
        free(function);
    }
}

static int launch_in_place(struct op *op, struct host_function *function) {
    struct changed_args changed;
    struct call *call = op->call;
    bool is_callback = strstr(call_name(call), "Callback");
    call_copy_args(call, &changed);
    call_change_arg(&changed, 1, is_callback ? (uintptr_t)run_callback : (uintptr_t)run_plain);
    call_change_arg(&changed, 2, (uintptr_t)function);
    return op_next_changed(op, &changed);
}

/* It can run before the call returns, so its step comes first. */
int host_functions_on_launch(struct op *op) {
    struct stream *stream = call_pointer(op->call, 1) && !captures_include(op->stream) ? streams_get(op->stream) : NULL;
    struct act act = {STEP_OTHER, deed_of(op->call), .stream = op->stream};
    if (!stream || !model_enter()) return op_next(op);
    struct host_function *function = calloc(1, sizeof *function);
    const struct step *step =
        model_add(stream_order_next(stream), &act, &(struct effects){.awaits_host = true, .signals_host = !function});
    uint64_t number = step ? step->number : 0;
    if (function)
        *function =
            (struct host_function){.plain = call_pointer(op->call, 1), call_pointer(op->call, 2), .number = number};
    if (function && step) function->mark = timelines_mark(step->timeline);
    model_leave(op->call);

    int code = function ? launch_in_place(op, function) : op_next(op);
    if (function && code != CODE_SUCCESS) tell(function, &function->ended);
    if (!model_enter()) return code;
    if (steps_get(number)) stream_order_describe(stream, &steps_get(number)->act);
    model_leave(op->call);
    return code;
}
