#include "checks/sync/sync_timeout.h"

#include <math.h>

#include "blame/blame.h"
#include "checks/sync/plan.h"
#include "process/coverage.h"
#include "process/lock.h"
#include "process/settings.h"
#include "report/findings.h"
#include "util/hash.h"
#include "util/map.h"
#include "util/scratch.h"

static struct map held_sites; /* a set */

struct wait {
    const struct launch *launch;
    enum wait_kind kind;
};

static uint64_t site_key(const struct launch *launch) {
    return hash_mix((uintptr_t)launch->work.site.native, (uintptr_t)launch->work.site.python << 16);
}

static bool was_held(const struct launch *launch) {
    lock_acquire();
    bool held = map_get(&held_sites, site_key(launch));
    lock_release();
    return held;
}

double sync_timeout_limit(const struct launch *launch, enum wait_kind kind) {
    return kind == WAIT_FOR_STREAM && was_held(launch) ? 0
           : settings()->sync_limit > 0                ? settings()->sync_limit
                                                       : INFINITY;
}

static void give_up(void *data) {
    const struct wait *wait = data;
    const struct launch *launch = wait->launch;
    bool is_graph = launch->work.kind == WORK_GRAPH;
    struct kernel *kernel = is_graph ? NULL : launch->work.kernel;
    const char *signature = kernel_signature(kernel);
    const char *what = signature ? scratch_printf("kernel %s", signature) : is_graph ? "a graph" : "a kernel";
    if (wait->kind == WAIT_FOR_STREAM) {
        map_put(&held_sites, site_key(launch), &held_sites);
        what = scratch_printf("the work that was queued before %s", what);
    } else {
        plan_give_up(launch);
    }

    coverage_add_gap("a wait ran into SYNC_LIMIT", "sync mode for %s", what);
    if (!findings_want_notes()) return;
    struct finding finding = {
        .kind = kinds_name(KIND_HANG),
        .severity = SEVERITY_NOTE,
        .message = scratch_printf("gave up waiting for %s after %g s, and will not wait for it again", what,
                                  settings()->sync_limit),
        .hint = "if it only takes long, raise CUDACHECK_SYNC_LIMIT",
    };
    struct suspects suspects = {0};
    suspects_add_work(&suspects, launch->stream, launch->submission.position, &launch->work);
    blame_suspects(&finding, &suspects);
    findings_add(&finding, hash_number(HASH_START, history_clock()));
}

void sync_timeout_give_up(const struct launch *launch, enum wait_kind kind) {
    lock_run(give_up, &(struct wait){launch, kind});
}
