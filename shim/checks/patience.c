#include "checks/patience.h"

#include <math.h>

#include "checks/suspects.h"
#include "core/coverage.h"
#include "core/hash.h"
#include "core/lock.h"
#include "core/map.h"
#include "core/scratch.h"
#include "core/settings.h"
#include "report/findings.h"
#include "track/graphs.h"
#include "track/pending.h"

static struct map held_sites; /* a set */

struct wait {
    const struct launch *launch;
    enum wait_kind kind;
};

double patience_limit(const struct launch *launch, enum wait_kind kind) {
    lock_acquire();
    bool was_held = kind == WAIT_FOR_STREAM && map_get(&held_sites, (uintptr_t)launch->site);
    lock_release();
    return was_held ? 0 : settings()->sync_limit > 0 ? settings()->sync_limit : INFINITY;
}

static void give_up(void *data) {
    const struct wait *wait = data;
    const struct launch *launch = wait->launch;
    const char *signature = kernel_signature(launch->kernel);
    const char *what = signature ? scratch_printf("kernel %s", signature) : launch->is_graph ? "a graph" : "a kernel";
    if (wait->kind == WAIT_FOR_STREAM) {
        map_put(&held_sites, (uintptr_t)launch->site, &held_sites);
        what = scratch_printf("the work that was queued before %s", what);
    } else if (launch->is_graph && graphs_get(launch->handle)) {
        graphs_get(launch->handle)->gave_up = true;
    } else if (launch->kernel) {
        launch->kernel->gave_up = true;
    }

    coverage_add_gap("a wait ran into SYNC_LIMIT", "strict mode for %s", what);
    if (!findings_want_notes()) return;
    struct finding finding = {
        .kind = "hang",
        .severity = SEVERITY_NOTE,
        .message = scratch_printf("gave up waiting for %s after %g s, and will not wait for it again", what,
                                  settings()->sync_limit),
        .hint = "if it only takes long, raise CUDACHECK_SYNC_LIMIT",
    };
    suspects_blame_launch(&finding, launch);
    findings_add(&finding, hash_number(HASH_START, pending_now()));
}

void patience_give_up(const struct launch *launch, enum wait_kind kind) {
    lock_run(give_up, &(struct wait){launch, kind});
}
