/* Warns about a launch of one thread. docs/writing-a-check.md walks through this file. */
#include "checks/check.h"
#include "diagnose/failure.h"
#include "process/lock.h"
#include "report/findings.h"
#include "util/hash.h"

struct lone_launch {
    const struct call *call;
    const struct work *work;
    uint64_t key;
};

static bool has_one_thread(const struct launch_shape *shape) {
    bool has_one = true;
    for (int i = 0; i < 3; i++) has_one &= shape->grid[i] == 1 && shape->block[i] == 1;
    return has_one;
}

static void add_finding(void *data) {
    const struct lone_launch *launch = data;
    struct finding finding = failure_finding(&(struct failure){.call = launch->call}, KIND_ONE_THREAD);
    finding.severity = SEVERITY_WARNING;
    finding.kernel = kernel_signature(launch->work->kernel);
    finding.stack = site_stack(launch->work->site, finding.kernel);
    finding.message = "a kernel was launched with one thread";
    finding.hint = "the order is <<<blocks, threads>>>";
    findings_add(&finding, launch->key);
}

static int on_launch(struct op *op) {
    int code = op_next(op);
    for (size_t i = 0; code == CODE_SUCCESS && i < op->launches.count; i++) {
        const struct work *work = &op->launches.items[i].work;
        if (work->kind != WORK_KERNEL || !has_one_thread(&work->shape)) continue;
        uint64_t key = site_hash(hash_text(HASH_START, "one-thread"), work->site);
        if (!findings_repeat(key)) lock_run(add_finding, &(struct lone_launch){op->call->outermost, work, key});
    }
    return code;
}

const struct check one_thread_check = {.on[OP_LAUNCH] = on_launch};
