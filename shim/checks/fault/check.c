/* How a fault gets noticed: by a call's result, by the final sync, or by the driver's abort after a core dump. */
#include "checks/check.h"

#include "checks/fault/asserts.h"
#include "checks/fault/driver_abort.h"
#include "checks/fault/dump_calls.h"
#include "checks/fault/dump_config.h"
#include "checks/fault/dump_hold.h"
#include "checks/fault/dump_takeover.h"
#include "checks/fault/fault.h"
#include "checks/fault/final_sync.h"
#include "process/coverage.h"
#include "process/settings.h"
#include "report/lifetime.h"
#include "state/poll.h"
#include "state/sticky.h"

static bool start(void) {
    needs.tokens = settings()->blame == BLAME_PROGRESS || settings()->blame == BLAME_DUMP;
    needs.marks = settings()->blame == BLAME_MARKS;
    return true;
}

static int on_init(struct op *op) {
    static atomic_bool is_listening;
    dump_takeover_prepare();
    int code = op_next(op);
    if (code == CODE_SUCCESS) dump_takeover_begin();
    if (code != CODE_SUCCESS || atomic_exchange(&is_listening, true)) return code;
    asserts_listen();
    dump_config_note();
    driver_abort_listen();
    return code;
}

static int on_create_context(struct op *op) {
    int code = dump_calls_on_create(op);
    if (op->context.kind == CONTEXT_PRIMARY && code != CODE_NOT_INITIALIZED) final_sync_note_runtime();
    return code;
}

static void on_result(const struct notice *notice) {
    if (notice->call->fault) fault_report(notice->call, NULL, notice->call->fault);
}

/* To its token or its marks, a kernel that has faulted runs for ever. */
static void on_stalled(const struct notice *notice) {
    driver_abort_give_way(false);
    if (sticky_is_standing() || !lifetime_is_running()) return;
    int code = poll_known_fault(notice->context);
    if (api_code_is_sticky(code)) fault_report(NULL, notice->reason, code);
}

static void on_marks_refused(const struct notice *notice) {
    if (settings()->blame != BLAME_MARKS) return;
    coverage_add_gap(notice->reason, "marks, so faults are traced by history alone");
    coverage_set_blame(BLAME_HISTORY);
}

static void on_progress_lost(const struct notice *notice) {
    coverage_add_gap(notice->reason, "the progress of kernels, so faults are traced by history alone");
    if (settings()->blame == BLAME_PROGRESS) coverage_set_blame(BLAME_HISTORY);
}

static void on_first_work(UNUSED const struct notice *notice) {
    final_sync_arm();
    dump_hold_arm();
}

static void on_first_copy(UNUSED const struct notice *notice) { final_sync_arm(); }

static void on_quick_exit(UNUSED const struct notice *notice) {
    dump_hold_before_quick_exit();
    final_sync_before_quick_exit();
}

static void on_exec(UNUSED const struct notice *notice) {
    (dump_config_is_on ? dump_hold_before_exec : final_sync_before_exec)();
}

static void on_exec_failed(UNUSED const struct notice *notice) {
    final_sync_after_failed_exec();
    dump_hold_after_failed_exec();
}

static const struct call_row calls[] = {
    {"cuCoredumpGetAttributeGlobal", dump_takeover_on_get},
    {"cuCoredumpSetAttributeGlobal", dump_takeover_on_set},
    {"cuCoredumpSetAttribute", dump_calls_on_attribute},
    {"cu?(DevicePrimary)CtxSetFlags", dump_calls_on_flags},
    {"", NULL},
};

const struct check fault_check = {
    .start = start,
    .on = {[OP_INIT] = on_init, [OP_CREATE_CONTEXT] = on_create_context},
    .calls = calls,
    .notify[NOTICE_RESULT] = on_result,
    .notify[NOTICE_STALLED] = on_stalled,
    .notify[NOTICE_MARKS_REFUSED] = on_marks_refused,
    .notify[NOTICE_PROGRESS_LOST] = on_progress_lost,
    .notify[NOTICE_FIRST_WORK] = on_first_work,
    .notify[NOTICE_FIRST_COPY] = on_first_copy,
    .notify[NOTICE_CONTEXT_ENDING] = final_sync_before_end,
    .notify[NOTICE_QUICK_EXIT] = on_quick_exit,
    .notify[NOTICE_EXEC] = on_exec,
    .notify[NOTICE_EXEC_FAILED] = on_exec_failed,
};

ON_LOAD static void undo_unwanted_dumps(void) { dump_config_undo_if_unwanted(); }
