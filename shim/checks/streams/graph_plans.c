#include "checks/streams/graph_plans.h"

#include <stdlib.h>

#include "checks/streams/model.h"
#include "util/map.h"

static struct map by_executable;

struct plan *graph_plans_find(void *executable) {
    return map_get(&by_executable, (uintptr_t)executable);
}

/* An update pairs the nodes in their order, and they keep their names. */
static void install(struct op *op, void *executable, struct plan *plan, bool is_update) {
    if (!model_enter()) return graph_plan_free(plan);
    struct plan *old = map_take(&by_executable, (uintptr_t)executable);
    if (old && plan && is_update) {
        plan->last_launch = timelines_copy_mark(&old->last_launch);
        for (size_t i = 0; old->count == plan->count && i < plan->count; i++) {
            plan->nodes[i].handle = old->nodes[i].handle;
            plan->nodes[i].holder = old->nodes[i].holder;
            plan->nodes[i].is_disabled = old->nodes[i].is_disabled;
        }
    }
    if (old) timelines_release(&old->last_launch);
    graph_plan_free(old);
    if (plan && !map_put(&by_executable, (uintptr_t)executable, plan)) graph_plan_free(plan);
    model_leave(op->call);
}

int graph_plans_on_instantiate(struct op *op) {
    int code = op_next(op);
    if (code == CODE_SUCCESS) install(op, op->executable, graph_plan_read(call_pointer(op->call, 1)), false);
    return code;
}

int graph_plans_on_update(struct op *op) {
    int code = op_next(op);
    if (code == CODE_SUCCESS) install(op, call_pointer(op->call, 0), graph_plan_read(call_pointer(op->call, 1)), true);
    return code;
}

int graph_plans_on_destroy(struct op *op) {
    install(op, call_pointer(op->call, 0), NULL, false);
    return op_next(op);
}

static void set_kernel(struct plan_node *node, const struct call *call, const void *given) {
    struct kernel_node params = {0};
    memcpy(&params, given, call->hook->function->since >= 12000 ? sizeof params : offsetof(struct kernel_node, kernel));
    graph_plan_set_kernel(node, &params);
}

static void set_node(struct plan_node *node, const struct call *call) {
    const void *params = call_pointer(call, 2);
    struct transfer transfer;
    if (strcmp(call_name(call), "cuGraphNodeSetEnabled") == 0) {
        node->is_disabled = !(unsigned)call_word(call, 2);
        return;
    }
    bool is_any = strcmp(call_name(call), "cuGraphExecNodeSetParams") == 0;
    if (is_any) params = &((const struct graph_node *)params)->kernel;
    node->source = node->handle;
    node->site = site_of(call, NULL);
    node->version = history_tick();
    if (node->type == NODE_KERNEL) set_kernel(node, call, params);
    if (node->type == NODE_MEMORY_OPERATION) graph_plan_set_words(node, params);
    if (node->type == NODE_EVENT_RECORD || node->type == NODE_EVENT_WAIT)
        node->event = is_any ? *(void *const *)params : (void *)params;
    if (node->type != NODE_COPY && node->type != NODE_MEMSET) return;
    bool is_read = is_any ? transfer_of_call(call, TRANSFER_NODE, 0, &transfer)
                          : transfer_of_node(params, node->type == NODE_COPY, &transfer);
    graph_plan_set_transfer(node, is_read ? &transfer : NULL);
}

/* Programs mostly set nodes in their order. */
static struct plan_node *find_node(struct plan *plan, const void *handle) {
    for (size_t tries = plan->count; tries--; plan->last_set = (plan->last_set + 1) % plan->count) {
        if (plan->nodes[plan->last_set].handle == handle) return &plan->nodes[plan->last_set];
    }
    return NULL;
}

/* What the nodes of a new child graph do is not followed. */
int graph_plans_on_set_node(struct op *op) {
    int code = op_next(op);
    if (code != CODE_SUCCESS || !model_enter()) return code;
    struct plan *plan = graph_plans_find(call_pointer(op->call, 0));
    struct plan_node *found = plan ? find_node(plan, call_pointer(op->call, 1)) : NULL;
    if (found) set_node(found, op->call);
    for (size_t i = 0; found && found->type == NODE_CHILD_GRAPH && i < plan->count; i++) {
        if (plan->nodes[i].holder != found->handle) continue;
        plan->nodes[i].source = NULL;
        graph_plan_set_transfer(&plan->nodes[i], NULL);
    }
    model_leave(op->call);
    if (plan && !found) install(op, call_pointer(op->call, 0), NULL, false);
    return code;
}
