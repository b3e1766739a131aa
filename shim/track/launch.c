#include "track/launch.h"

#include "core/readable.h"
#include "track/streams.h"

static uint32_t number(const struct call *call, int index) { return (uint32_t)call_word(call, index); }

static bool read_from_list(const struct call *call, size_t index, struct launch *launch) {
    const struct device_launch *params = (const struct device_launch *)call_pointer(call, 0) + index;
    if (index >= number(call, 1) || !readable(params, sizeof *params)) return false;
    *launch = (struct launch){.handle = params->function, .shape = params->shape, .stream = params->stream};
    return true;
}

bool launch_read(const struct call *call, size_t index, struct launch *launch) {
    const char *name = call_name(call);
    if (strcmp(name, "cuLaunchCooperativeKernelMultiDevice") == 0) return read_from_list(call, index, launch);
    if (index > 0) return false;

    *launch = (struct launch){.handle = call_pointer(call, 0)};
    if (strcmp(name, "cuLaunchKernelEx") == 0) {
        const struct launch_config *config = call_pointer(call, 0);
        if (!readable(config, sizeof *config)) return false;
        *launch = (struct launch){.handle = call_pointer(call, 1), .shape = config->shape, .stream = config->stream};
    } else if (strcmp(name, "cuGraphLaunch") == 0) {
        launch->is_graph = true;
        launch->stream = call_pointer(call, 1);
    } else if (starts_with(name, "cuLaunchGrid")) {
        launch->shape = (struct launch_shape){.grid = {number(call, 1), number(call, 2), 1}};
        if (strcmp(name, "cuLaunchGridAsync") == 0) launch->stream = call_pointer(call, 3);
    } else if (strcmp(name, "cuLaunch") == 0) {
        launch->shape = (struct launch_shape){.grid = {1, 1, 1}};
    } else {
        launch->shape = (struct launch_shape){{number(call, 1), number(call, 2), number(call, 3)},
                                              {number(call, 4), number(call, 5), number(call, 6)},
                                              number(call, 7)};
        launch->stream = call_pointer(call, 8);
    }
    launch->stream = streams_resolve(call, launch->stream);
    return true;
}
