#include "dispatch/operations.h"

#include "state/allocation_calls.h"
#include "state/launch_calls.h"

static struct op op_of(struct call *call) {
    return (struct op){call, call->hook->chain, streams_argument(call), call->hook->stream_index >= 0, {{0}}};
}

static void read_arguments(struct op *op) {
    const struct call *call = op->call;
    unsigned form = call->hook->form;
    switch (call->hook->op) {
    case OP_CREATE_CONTEXT:
        op->context.kind = call->hook->variant;
        break;
    case OP_LOAD_MODULE:
        op->module.image = call_pointer(call, 1);
        op->module.is_path = form == MODULE_FROM_FILE;
        break;
    case OP_ALLOCATE:
        op->allocation = (struct allocation){.kind = call->hook->variant, .allocated = site_of(call, NULL)};
        break;
    case OP_FREE:
        op->free.kind = form;
        op->free.address = call_word(call, 0);
        break;
    case OP_RECORD:
    case OP_WAIT:
        op->event = call_pointer(call, call->hook->op == OP_WAIT);
        break;
    case OP_SYNCHRONIZE:
        op->sync.scope = form & ~SYNC_IS_QUERY;
        op->sync.is_query = form & SYNC_IS_QUERY;
        op->sync.event = op->sync.scope == SYNC_EVENT ? call_pointer(call, 0) : NULL;
        break;
    default:
        break;
    }
}

static int run(struct call *call) {
    struct op op = op_of(call);
    read_arguments(&op);
    return op_next(&op);
}

static int run_launches(struct call *call, struct launch *launches, size_t room) {
    struct op op = op_of(call);
    op.launches.items = launches;
    op.launches.count = launch_calls_read(call, launches, room);
    return op.launches.count ? op_next(&op) : call_real(call);
}

/* The driver runs below this frame, on a stack that may have little to spare. */
HOT FLATTEN static int run_launch(struct call *call) {
    struct launch launch;
    return run_launches(call, &launch, 1);
}

COLD static int run_launch_list(struct call *call) {
    struct launch launches[LAUNCHES_PER_CALL_MAX];
    return run_launches(call, launches, COUNT_OF(launches));
}

call_handler *operations_handler(const struct hook *hook) {
    return hook->op != OP_LAUNCH ? run : hook->variant == FORM_LIST ? run_launch_list : run_launch;
}

HOT int operations_track(struct op *op) {
    struct call *call = op->call;
    const struct hook *hook = call->hook;
    if (hook->op == OP_LAUNCH) return launch_calls_submit(call, op->launches.items, op->launches.count);
    if (hook->op == OP_ALLOCATE) return allocation_calls_allocate(call, &op->allocation);
    int code = hook->tracker ? hook->tracker(call) : call_real(call);
    if (code == CODE_SUCCESS && hook->op == OP_CREATE_CONTEXT) op->context.handle = contexts_created_by(call);
    if (code == CODE_SUCCESS && hook->op == OP_INSTANTIATE) op->executable = *(void **)call_pointer(call, 0);
    return code;
}
