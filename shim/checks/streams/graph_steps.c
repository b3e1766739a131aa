#include "checks/streams/graph_steps.h"

#include <stdlib.h>

#include "checks/streams/event_marks.h"
#include "checks/streams/graph_plans.h"
#include "checks/streams/launch_steps.h"
#include "checks/streams/stream_order.h"
#include "checks/streams/wait_calls.h"
#include "process/coverage.h"

struct run {
    struct plan *plan;
    struct act act;               /* what all its nodes share */
    struct footprint *footprints; /* those that no step has taken, mostly in the order of the nodes */
    struct timeline *timelines[BRANCHES_MAX];
    struct mark *marks; /* after each node */
    struct mark start;
};

/* A branch has the same timeline at each launch, unless another has taken that meanwhile. */
static bool take_timelines(struct run *run, struct timeline *own) {
    run->timelines[0] = own;
    for (size_t i = 1; i < run->plan->branch_count; i++) {
        struct branch *branch = &run->plan->branches[i];
        if (!branch->timeline || branch->timeline->lease != branch->lease)
            branch->timeline = timelines_take(own->context, false);
        if (!(run->timelines[i] = branch->timeline)) return false;
        branch->lease = branch->timeline->lease;
        branch->timeline->is_retired = false;
    }
    return true;
}

static enum step_kind kind_of(int type) {
    return type == NODE_KERNEL   ? STEP_KERNEL
           : type == NODE_COPY   ? STEP_COPY
           : type == NODE_MEMSET ? STEP_MEMSET
                                 : STEP_OTHER;
}

static struct footprint *take_footprint(struct run *run, const struct plan_node *node) {
    for (struct footprint **link = &run->footprints, *footprint; (footprint = *link); link = &footprint->next) {
        if (footprint->node != node->source) continue;
        *link = footprint->next;
        return footprint;
    }
    return NULL;
}

/* A host node is not followed as it runs, so it may have told the host anything, and waited for anything. */
static void add_node(struct run *run, const struct plan_node *node, struct timeline *timeline) {
    struct act act = run->act;
    act.kind = kind_of(node->type);
    act.kernel = node->kernel;
    act.shape = node->shape;
    act.likeness = hash_mix((uintptr_t)node, node->version);
    if (node->site.native) act.deed.site = node->site;
    if (node->type == NODE_EVENT_RECORD) return event_marks_record(node->event, timelines_mark(timeline), act.deed);
    if (node->type == NODE_EVENT_WAIT) return wait_calls_join_event(timeline, node->event, &act);
    if (node->is_disabled) return;
    if ((act.footprint = node->type == NODE_KERNEL ? take_footprint(run, node) : NULL))
        return launch_steps_add_recorded(timeline, &act);
    struct effects effects = {node->claims, node->claim_count,
                              node->type == NODE_HOST || node->type == NODE_SEMAPHORE_WAIT,
                              node->type == NODE_HOST || node->type == NODE_SEMAPHORE_SIGNAL};
    if (effects.claim_count || effects.awaits_host || effects.signals_host) model_add(timeline, &act, &effects);
}

static void add_nodes(struct run *run) {
    const struct plan *plan = run->plan;
    for (size_t i = 0; i < plan->count; i++) {
        const struct plan_node *node = &plan->nodes[i];
        struct timeline *timeline = run->timelines[node->branch];
        if (!node->edge_count) timelines_join(timeline, &run->start, NULL);
        for (const uint32_t *edge = &plan->edges[node->first_edge];
             edge < &plan->edges[node->first_edge + node->edge_count]; edge++) {
            if (plan->nodes[*edge].branch != node->branch) timelines_join(timeline, &run->marks[*edge], NULL);
        }
        add_node(run, node, timeline);
        run->marks[i] = timelines_mark(timeline);
    }
    for (size_t i = 0; i < plan->count; i++) timelines_release(&run->marks[i]);
    for (size_t i = 1; i < plan->branch_count; i++) {
        timelines_join_all_of(run->timelines[0], run->timelines[i]);
        run->timelines[i]->is_retired = true;
    }
}

/* The launches of one graph run one after the other, whatever their streams. */
static void add_launch(struct run *run, struct timeline *timeline) {
    struct plan *plan = run->plan;
    run->marks = plan && timeline ? calloc(plan->count + 1, sizeof *run->marks) : NULL;
    if (!run->marks || !take_timelines(run, timeline)) {
        coverage_add_loss(1, "their nodes could not be read", "races of some graphs");
        model_add(timeline, &run->act, &(struct effects){.awaits_host = true, .signals_host = true});
        return free(run->marks);
    }
    timelines_join(timeline, &plan->last_launch, NULL);
    run->start = timelines_mark(timeline);
    add_nodes(run);
    timelines_release(&run->start);
    timelines_release(&plan->last_launch);
    plan->last_launch = timelines_mark(timeline);
    free(run->marks);
}

int graph_steps_on_launch(struct op *op) {
    int code = op_next(op);
    struct launch *launch = op->launches.items;
    if (!launch->stream) return code;
    struct run run = {
        .act = {STEP_OTHER, {call_name(op->call->outermost), launch->work.site}, launch->work.site, history_tick()}};
    stream_order_describe(launch->stream, &run.act);
    for (struct footprint *footprint; (footprint = launch->footprints); run.footprints = footprint) {
        launch->footprints = footprint->next;
        footprint->next = run.footprints;
    }
    if (code == CODE_SUCCESS && model_enter()) {
        run.plan = graph_plans_find(launch->handle);
        add_launch(&run, stream_order_next(launch->stream));
        model_leave(op->call);
    }
    for (struct footprint *footprint; (footprint = run.footprints); footprint_free(footprint, run.act.end))
        run.footprints = footprint->next;
    return code;
}
