#include "checks/suspects.h"

#include "core/scratch.h"
#include "stack/symbolize.h"
#include "stack/trim.h"
#include "track/graphs.h"
#include "track/pending.h"

enum { LISTED_MAX = 16 };

struct suspects {
    struct blamed_launch *listed;
    struct {
        const struct kernel *kernel;
        const struct raw_stack *site;
    } origins[LISTED_MAX];
    size_t count;
    uint64_t omitted;
    bool incomplete; /* something that is no kernel, or is not known, could have faulted too */
};

static struct stack user_stack(const struct raw_stack *site, const char *kernel) {
    return stack_trim(stack_symbolize(site, RAW_STACK_DEPTH), kernel);
}

static void add_kernel(struct suspects *suspects, const struct graph_kernel *item, const struct launch *launch) {
    const struct raw_stack *site = item->site ? item->site : launch->site;
    bool is_new = suspects->listed && suspects->count < LISTED_MAX;
    for (size_t i = 0; is_new && i < suspects->count; i++) {
        is_new = suspects->origins[i].kernel != item->kernel || suspects->origins[i].site != site;
    }
    if (!is_new) {
        suspects->omitted++;
        return;
    }
    const char *kernel = kernel_signature(item->kernel);
    suspects->origins[suspects->count].kernel = item->kernel;
    suspects->origins[suspects->count].site = site;
    suspects->listed[suspects->count++] = (struct blamed_launch){
        .kernel = kernel,
        .shape = item->shape,
        .stream = (uintptr_t)launch->stream,
        .stack = user_stack(site, kernel),
        .graph_stack = user_stack(item->site ? launch->site : NULL, NULL),
        .in_graph = launch->is_graph,
    };
}

static void add_launch(struct suspects *suspects, const struct launch *launch) {
    const struct graph *graph = launch->is_graph ? graphs_get(launch->handle) : NULL;
    if (launch->is_copy) {
        suspects->incomplete = true;
    } else if (graph && graph->count > 0) {
        for (size_t i = 0; i < graph->count; i++) add_kernel(suspects, &graph->kernels[i], launch);
        suspects->incomplete |= graph->has_other_work;
    } else {
        add_kernel(suspects, &(struct graph_kernel){.kernel = launch->kernel, .shape = launch->shape}, launch);
        suspects->incomplete |= launch->is_graph;
    }
}

static struct suspects no_suspects(void) {
    return (struct suspects){.listed = scratch_alloc(LISTED_MAX * sizeof(struct blamed_launch))};
}

static void hand_over(const struct suspects *suspects, struct finding *finding) {
    finding->launches = suspects->listed;
    finding->launch_count = suspects->count;
    finding->launches_omitted = suspects->omitted;
}

bool suspects_blame_pending(struct finding *finding) {
    struct suspects suspects = no_suspects();
    size_t count;
    const struct pending *pending = pending_all(&count, &suspects.omitted);
    for (size_t i = count; i-- > 0;) {
        if (pending[i].state == PENDING_WATCHED) add_launch(&suspects, &pending[i].launch);
    }
    for (size_t i = count; i-- > 0;) {
        if (pending[i].state != PENDING_WATCHED) add_launch(&suspects, &pending[i].launch);
        suspects.omitted += pending[i].earlier;
    }
    hand_over(&suspects, finding);
    bool alone = suspects.count == 1 && suspects.omitted == 0 && !suspects.incomplete;
    finding->certain = alone && pending[0].state == PENDING_WATCHED;
    return suspects.incomplete;
}

void suspects_blame_launch(struct finding *finding, const struct launch *launch) {
    struct suspects suspects = no_suspects();
    add_launch(&suspects, launch);
    hand_over(&suspects, finding);
}
