#include "state/refusals.h"

#include "process/readable.h"
#include "state/launch.h"

static THREAD_LOCAL struct refusal last;

static void note(struct call *call, struct refusal refusal) {
    last = refusal;
    call->outermost->refusal = &last;
}

void refusals_note_launch(struct call *call, const struct launch *launch) {
    const struct launch_details *details = &launch->details;
    note(call, (struct refusal){launch->handle, launch->work.shape, launch->stream_handle, REFUSED_LAUNCH,
                                .lacks_arguments = !details->arguments && !details->extra,
                                .has_arguments_twice = details->arguments && details->extra});
    const struct launch_config *config = call->hook->variant == FORM_CONFIG ? call_pointer(call, 0) : NULL;
    for (size_t i = 0; config && config->attributes && i < config->attribute_count; i++) {
        if (config->attributes[i].id == ATTRIBUTE_CLUSTER)
            memcpy(last.cluster, config->attributes[i].value, sizeof last.cluster);
    }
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
    note(call, (struct refusal){has_kernel ? node->kernel : node->function, node->shape, NULL, REFUSED_NODE,
                                .lacks_arguments = !node->arguments && !node->extra,
                                .has_arguments_twice = node->arguments && node->extra});
}

int refusals_on_set_attribute(struct call *call) {
    int code = call_real(call);
    int kernel_at = call->hook->variant;
    int attribute_at = kernel_at == 0 ? 1 : 0;
    if (code == CODE_INVALID_VALUE && (int)call_word(call, attribute_at) == KERNEL_DYNAMIC_SHARED_MAX) {
        struct launch_shape shape = {.shared_bytes = (uint32_t)call_word(call, attribute_at + 1)};
        note(call, (struct refusal){call_pointer(call, kernel_at), shape, .what = REFUSED_LIMIT});
    }
    return code;
}
