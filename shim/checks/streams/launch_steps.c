#include "checks/streams/launch_steps.h"

#include <stdlib.h>

#include "checks/streams/conventions.h"
#include "checks/streams/event_marks.h"
#include "checks/streams/stream_order.h"
#include "process/thread_memory.h"

/* It is too large for a small stack. */
struct workspace {
    struct claim claims[CONVENTION_CLAIMS_MAX];
    char arguments[ARGUMENT_BYTES_MAX];
};

static THREAD_LOCAL void *own;

void launch_steps_add_recorded(struct timeline *timeline, const struct act *act) {
    const struct footprint *footprint = act->footprint;
    struct claim *claims = footprint->reach_count ? malloc(footprint->reach_count * sizeof *claims) : NULL;
    size_t count = 0;
    for (size_t i = 0; claims && i < footprint->reach_count; i++) {
        const struct reach *reach = &footprint->reaches[i];
        claims[count++] = (struct claim){{reach->start, .end = reach->end},
                                         reach->touch,
                                         reach->touch <= TOUCH_ATOMIC,
                                         reach->is_sampled,
                                         .is_observed = reach->is_observed};
    }
    model_add(timeline, act, &(struct effects){claims, .claim_count = count});
    free(claims);
}

static uint64_t likeness_of(const struct launch *launch, char *room) {
    size_t size = kernel_copy_arguments(launch->work.kernel, launch->details.arguments, launch->details.extra, room);
    uint64_t hash = hash_bytes((uintptr_t)launch->work.kernel, &launch->work.shape, sizeof launch->work.shape);
    return size || !launch->work.kernel || !launch->work.kernel->parameter_count ? hash_bytes(hash, room, size)
                                                                                 : history_tick();
}

/* Such an event may fire before the kernel has ended, and the waiter then orders itself by other means. */
static void record_events(const struct op *op, struct timeline *timeline, struct deed deed) {
    const struct launch_config *config = call_pointer(op->call, 0);
    for (size_t i = 0; timeline && i < config->attribute_count; i++) {
        const struct launch_attribute *attribute = &config->attributes[i];
        void *event;
        memcpy((void *)&event, attribute->value, sizeof event);
        if (attribute->id == ATTRIBUTE_PROGRAMMATIC_EVENT || attribute->id == ATTRIBUTE_COMPLETION_EVENT)
            event_marks_record(event, timelines_mark(timeline), deed);
    }
}

static void add(const struct op *op, struct launch *launch, struct workspace *space) {
    const struct work *work = &launch->work;
    struct act act = {STEP_KERNEL,
                      {call_name(op->call->outermost), work->site},
                      .may_overlap = work->overlaps,
                      .kernel = work->kernel,
                      .shape = work->shape};
    stream_order_describe(launch->stream, &act);
    size_t count = 0;
    if (launch->substitute.function && launch->footprints) {
        act.footprint = launch->footprints;
        act.likeness = act.footprint->reach_count ? likeness_of(launch, space->arguments) : 0;
    } else if (!(count = conventions_take_operands(space->claims))) {
        count = conventions_claims(work->kernel, launch->details.arguments, launch->details.extra, work->site,
                                   space->claims);
    }
    if (!model_enter()) return;
    struct timeline *timeline = stream_order_next(launch->stream);
    if (act.footprint) {
        launch->footprints = NULL;
        launch_steps_add_recorded(timeline, &act);
    } else {
        model_add(timeline, &act, &(struct effects){space->claims, .claim_count = count});
    }
    if (launch->records_event) record_events(op, timeline, act.deed);
    model_leave(op->call);
}

int launch_steps_on_kernels(struct op *op) {
    int code = op_next(op);
    struct workspace *space = code == CODE_SUCCESS ? thread_memory(&own, sizeof *space, NULL) : NULL;
    for (struct launch *launch = op->launches.items; launch < op->launches.items + op->launches.count; launch++) {
        if (!launch->stream) continue;
        if (space) add(op, launch, space);
        if (launch->footprints) footprint_free(launch->footprints, history_point(&launch->stream->history));
    }
    return code;
}
