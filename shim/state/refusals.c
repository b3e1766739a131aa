#include "state/refusals.h"

#include "process/readable.h"

static THREAD_LOCAL struct refusal last;

void refusals_note(struct call *call, struct refusal refusal) {
    last = refusal;
    call->outermost->refusal = &last;
}

void refusals_note_node(struct call *call) {
    const char *params = (const char *)args_named(call->hook->function, call->args, "nodeParams");
    if (!strstr(call_name(call), "KernelNode")) {
        if (!readable(params, sizeof(struct graph_node)) || *(const int *)params != NODE_KERNEL) return;
        params += offsetof(struct graph_node, kernel);
    }
    const struct kernel_node *node = (const struct kernel_node *)params;
    if (!readable(node, sizeof *node)) return;
    bool has_kernel = !node->function && call->hook->function->since >= 12000;
    refusals_note(call, (struct refusal){has_kernel ? node->kernel : node->function, node->shape, NULL, REFUSED_NODE});
}

int refusals_on_set_attribute(struct call *call) {
    int code = call_real(call);
    int kernel_at = call->hook->variant;
    int attribute_at = kernel_at == 0 ? 1 : 0;
    if (code == CODE_INVALID_VALUE && (int)call_word(call, attribute_at) == KERNEL_DYNAMIC_SHARED_MAX) {
        struct launch_shape shape = {.shared_bytes = (uint32_t)call_word(call, attribute_at + 1)};
        refusals_note(call, (struct refusal){call_pointer(call, kernel_at), shape, NULL, REFUSED_LIMIT});
    }
    return code;
}
