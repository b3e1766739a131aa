/* Under the checks inside kernels, a twin of each kernel, with code around its accesses, runs in that kernel's place.
 */
#include "checks/check.h"

#include "checks/kernel/batches.h"
#include "checks/kernel/block_room.h"
#include "checks/kernel/graph_calls.h"
#include "checks/kernel/launches.h"
#include "checks/kernel/lookout.h"
#include "checks/kernel/object_table.h"
#include "checks/kernel/pressure.h"
#include "checks/kernel/targets.h"
#include "checks/kernel/variables.h"
#include "checks/kernel/violations.h"
#include "process/settings.h"

static bool start(void) {
    if (!options_check_in_kernels(settings())) return false;
    device_start();
    twin_start();
    object_table_start();
    block_room_start();
    return needs.code = true;
}

static int collect_after(const struct op *op, int code) {
    violations_collect(op->call, api_code_is_sticky(code));
    return code;
}

static int on_wait(struct op *op) { return collect_after(op, op_next(op)); }

static int on_instantiate(struct op *op) { return pressure_run(graph_calls_on_instantiate, op); }

static int on_launch(struct op *op) {
    bool is_graph = op->launches.items->work.kind == WORK_GRAPH;
    int code = is_graph ? pressure_run(batches_on_launch, op) : launches_on_kernels(op);
    if (settings_check(CHECK_SYNCCHECK)) lookout_keep();
    return collect_after(op, code);
}

static int on_setting(struct op *op) {
    int code = op_next(op);
    twin_note_settings();
    return code;
}

static void on_news(const struct notice *notice) {
    violations_collect(notice ? notice->call : NULL, notice && notice->code);
}

static void on_last_news(const struct notice *notice) { violations_collect_last(notice ? notice->call : NULL); }

static void on_unloading(const struct notice *notice) { targets_withdraw(notice->module); }

static void on_unloaded(const struct notice *notice) {
    targets_free(notice->module);
    variables_forget_module(notice->module);
}

static void on_context_ended(const struct notice *notice) {
    violations_collect(notice->call, true);
    batches_end_with(notice->context);
    targets_end_with(notice->context);
    block_room_drop_slots(device_of(notice->context));
    device_end_with(notice->context);
    variables_end_with(notice->context);
}

static const struct call_row calls[] = {
    {"cu@(Func|Kernel)Set@(Attribute|CacheConfig)", on_setting},
    {"cu@(ModuleGetGlobal_v2|LibraryGet@(Global|Managed))", variables_on_get},
    {"cuGraphExecUpdate", graph_calls_on_update},
    {"cuGraphExecKernelNodeSetParams", graph_calls_on_set_kernel},
    {"cuGraphExecChildGraphNodeSetParams", graph_calls_on_set_child},
    {"cuGraphExecNodeSetParams", graph_calls_on_set_any},
    {"cuGraphExecMem@(cpy|set)NodeSetParams", graph_calls_on_set_transfer},
    {CALLS_THAT_CREATE, pressure_on_demand},
    {CALLS_THAT_SET_UP, pressure_on_demand},
    {"cuGraphExecDestroy", graph_calls_on_destroy},
    {"", NULL},
};

/* All of their work is the twins'. */
const struct check memcheck_check = {0}, racecheck_check = {0}, synccheck_check = {0}, nancheck_check = {0};

const struct check twins_check = {
    .start = start,
    .on[OP_LOAD_MODULE] = pressure_on_demand,
    .on[OP_ALLOCATE] = pressure_on_demand,
    .on[OP_LAUNCH] = on_launch,
    .on[OP_INSTANTIATE] = on_instantiate,
    .on[OP_SYNCHRONIZE] = on_wait,
    .on[OP_COPY] = on_wait,
    .on[OP_FREE] = on_wait,
    .calls = calls,
    .notify[NOTICE_SYNCHRONIZED] = on_news,
    .notify[NOTICE_BLAMING] = on_news,
    .notify[NOTICE_FINAL_SYNC] = on_last_news,
    .notify[NOTICE_CONTEXT_ENDING] = on_news,
    .notify[NOTICE_CONTEXT_ENDED] = on_context_ended,
    .notify[NOTICE_UNLOADING] = on_unloading,
    .notify[NOTICE_UNLOADED] = on_unloaded,
    .diagnoser = &violations_diagnoser,
};
