#include "checks/sync/plan.h"

#include "process/coverage.h"
#include "process/lock.h"
#include "process/settings.h"
#include "stack/names.h"
#include "state/extensions.h"
#include "state/graphs.h"
#include "util/map.h"

static const char COMMUNICATES[] = "such a kernel waits for its peers or for the host";
static const char NOTHING_SELECTED[] = "no kernel that was launched matches KERNELS";

struct kernel_plan {
    _Atomic enum { NOT_MATCHED_YET, SELECTED, LEFT_OUT } selection;
    atomic_bool gave_up;
};

static struct extension kernel_plans = {.of = RECORD_KERNEL, .size = sizeof(struct kernel_plan)};
static struct map given_up_graphs; /* a set of handles, under the lock */
static bool any_selected;          /* under the lock */

static struct kernel_plan *plan_of(const struct kernel *kernel) { return extension_of(kernel, &kernel_plans); }

void plan_start(void) { extension_reserve(&kernel_plans); }

static void note_unselected(void) {
    lock_acquire();
    if (!any_selected) coverage_add_gap(NOTHING_SELECTED, "sync mode");
    lock_release();
}

static void match(void *data) {
    const struct kernel *kernel = data;
    bool is_selected = options_globs_match(settings()->kernels, names_function(kernel->signature));
    plan_of(kernel)->selection = is_selected ? SELECTED : LEFT_OUT;
    if (is_selected) coverage_close_gap(NOTHING_SELECTED);
    any_selected |= is_selected;
    note_unselected();
}

static bool is_selected(struct kernel *kernel) {
    if (!settings()->kernels) return true;
    if (kernel && plan_of(kernel)->selection == NOT_MATCHED_YET) lock_run(match, kernel);
    return kernel && plan_of(kernel)->selection == SELECTED;
}

static enum launch_plan plan_for_kernel(struct kernel *kernel) {
    enum launch_plan plan = is_selected(kernel) ? PLAN_WAIT : PLAN_LET_RUN;
    if (kernel && kernel->communicates) coverage_add_gap(COMMUNICATES, "sync mode for communication kernels");
    return kernel && (kernel->communicates || plan_of(kernel)->gave_up) ? PLAN_KEEP_CLEAR : plan;
}

static enum launch_plan plan_for_graph(void *handle) {
    lock_acquire();
    const struct graph *graph = graphs_get(handle);
    enum launch_plan plan = map_get(&given_up_graphs, (uintptr_t)handle) ? PLAN_KEEP_CLEAR : plan_for_kernel(NULL);
    for (size_t i = 0; graph && i < graph->count; i++)
        plan = max_u64(plan, plan_for_kernel(graph->items[i].work.kernel));
    lock_release();
    return plan;
}

enum launch_plan plan_for(const struct launch *launch) {
    if (!launch->stream) {
        if (settings()->kernels) note_unselected();
        return PLAN_LET_RUN;
    }
    return launch->work.kind == WORK_GRAPH ? plan_for_graph(launch->handle) : plan_for_kernel(launch->work.kernel);
}

void plan_give_up(const struct launch *launch) {
    if (launch->work.kind == WORK_GRAPH) {
        map_put(&given_up_graphs, (uintptr_t)launch->handle, &given_up_graphs);
    } else if (launch->work.kernel) {
        plan_of(launch->work.kernel)->gave_up = true;
    }
}

void plan_note_graph(void *handle) {
    lock_acquire();
    map_take(&given_up_graphs, (uintptr_t)handle);
    const struct graph *graph = graphs_get(handle);
    if (graph && graph->count > 1 && !graph->marked_in)
        coverage_add_gap("they take no marks", "sync mode inside some graphs");
    lock_release();
}
