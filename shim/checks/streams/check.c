/* The check `streamcheck`: operations that touch the same bytes, and that nothing orders. docs/architecture.md has its
 * parts. */
#include "checks/check.h"

#include "checks/streams/conventions.h"
#include "checks/streams/gates.h"
#include "checks/streams/graph_plans.h"
#include "checks/streams/graph_steps.h"
#include "checks/streams/host_functions.h"
#include "checks/streams/host_memory.h"
#include "checks/streams/launch_steps.h"
#include "checks/streams/stream_order.h"
#include "checks/streams/transfer_calls.h"
#include "checks/streams/wait_calls.h"
#include "process/watchpoints.h"
#include "state/poll.h"

static const double ABORT_SECONDS = 1;

static bool start(void) {
    footprint_start();
    stream_order_start();
    conventions_start();
    return true;
}

static int on_launch(struct op *op) {
    return (op->launches.items->work.kind == WORK_GRAPH ? graph_steps_on_launch : launch_steps_on_kernels)(op);
}

static void on_new_stream(const struct notice *notice) {
    footprint_note_new_stream(notice->stream);
    stream_order_note_new(notice->stream);
}

static void settle(const struct notice *notice, enum settling settling) {
    if (!model_try_enter()) return;
    gates_look(history_tick());
    pairs_settle(settling);
    host_memory_count_losses();
    model_leave(notice && notice->call ? notice->call->outermost : NULL);
}

static void on_final_sync(const struct notice *notice) { settle(notice, SETTLE_ALL); }

/* A failed assert is how a race often shows. */
static void on_aborting(const struct notice *notice) {
    if (!model_try_enter()) return;
    for (double start_time = seconds_now(); pairs_are_pending() && seconds_now() - start_time < ABORT_SECONDS;) {
        poll_other_streams(NULL);
        gates_look(history_tick());
        pairs_settle(SETTLE_LOOKING);
        poll_pause(start_time, seconds_now());
    }
    model_leave(NULL);
    settle(notice, SETTLE_ALL);
}

/* Managed memory, and a kernel's lines, are about to go with a module or a context. */
static void on_ending(const struct notice *notice) {
    settle(notice, SETTLE_LOOKING);
    watchpoints_remove_in(0, UINTPTR_MAX);
}

static void on_context_ended(const struct notice *notice) {
    if (!model_enter()) return;
    struct mark mark = stream_order_mark_context(notice->context);
    footprint_end_with(notice->context);
    model_waited(&mark, NULL);
    model_leave(NULL);
}

static const struct call_row calls[] = {
    {"cu@(LaunchHostFunc|StreamAddCallback)", host_functions_on_launch},
    {"cuStreamW*Value*", transfer_calls_on_word},
    {"cuStreamBatchMemOp", transfer_calls_on_words},
    {"cu@(ModuleGetGlobal_v2|LibraryGet@(Global|Managed))", transfer_calls_on_variable},
    {"cuPointerSetAttribute", transfer_calls_on_pointer_attribute},
    {"cu@(Ctx|DevicePrimaryCtx)SetFlags", transfer_calls_on_context_flags},
    {"cu@(EventCreate*|IpcOpenEventHandle)", wait_calls_on_new_event},
    {"cuEventDestroy", wait_calls_on_destroy_event},
    {"cuEventElapsedTime", wait_calls_on_elapsed_time},
    {"cu?(Green)CtxRecordEvent", wait_calls_on_context_record},
    {"cu?(Green)CtxWaitEvent", wait_calls_on_context_wait},
    {"cu?(Mipmapped)ArrayDestroy", wait_calls_on_drain},
    {"cu@(SignalExternalSemaphoresAsync|GraphicsUnmapRes*)", wait_calls_on_signal_out},
    {"cu@(WaitExternalSemaphoresAsync|GraphicsMapResources)", wait_calls_on_wait_out},
    {"cuMem@(Prefetch|Discard|BatchDecompress)*Async", wait_calls_on_other_work},
    {"cu@(StreamAttachMemAsync|GraphUpload)", wait_calls_on_other_work},
    {"cuGraphExecUpdate", graph_plans_on_update},
    {"cuGraph@(Exec*NodeSet*|NodeSetEnabled)", graph_plans_on_set_node},
    {"cuGraphExecDestroy", graph_plans_on_destroy},
    {"", NULL},
};

const struct check streamcheck_check = {
    .start = start,
    .on[OP_ALLOCATE] = transfer_calls_on_allocate,
    .on[OP_FREE] = transfer_calls_on_free,
    .on[OP_COPY] = transfer_calls_on_transfer,
    .on[OP_MEMSET] = transfer_calls_on_transfer,
    .on[OP_LAUNCH] = on_launch,
    .on[OP_INSTANTIATE] = graph_plans_on_instantiate,
    .on[OP_RECORD] = wait_calls_on_record,
    .on[OP_WAIT] = wait_calls_on_stream_wait,
    .on[OP_SYNCHRONIZE] = wait_calls_on_synchronize,
    .calls = calls,
    .notify[NOTICE_NEW_STREAM] = on_new_stream,
    .notify[NOTICE_FINAL_SYNC] = on_final_sync,
    .notify[NOTICE_ABORTING] = on_aborting,
    .notify[NOTICE_UNLOADING] = on_ending,
    .notify[NOTICE_CONTEXT_ENDING] = on_ending,
    .notify[NOTICE_CONTEXT_ENDED] = on_context_ended,
};
