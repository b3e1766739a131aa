#include "state/launch.h"

#include <stdlib.h>

#include "process/readable.h"
#include "state/driver_log.h"

static atomic_bool blocked_at_start;

static bool is_blocking_asked_for(void) {
    const char *value = getenv("CUDA_LAUNCH_BLOCKING");
    return value && strtol(value, NULL, 10) != 0;
}

void launch_note_start(void) { blocked_at_start = is_blocking_asked_for(); }

COLD bool launch_may_block(void) { return blocked_at_start || is_blocking_asked_for(); }

bool launch_surely_blocks(void) { return blocked_at_start && is_blocking_asked_for(); }

static uint32_t number(const struct call *call, int index) { return (uint32_t)call_word(call, index); }

COLD static bool read_from_list(const struct call *call, size_t index, struct launch *launch) {
    const struct device_launch *params = (const struct device_launch *)call_pointer(call, 0) + index;
    if (index >= number(call, 1) || !readable(params, sizeof *params)) return false;
    launch->handle = params->function;
    launch->work.shape = params->shape;
    launch->stream_handle = streams_resolve(call, params->stream);
    launch->details.arguments = params->arguments;
    return true;
}

/* The driver too follows any pointer here that is not null. */
static bool read_from_config(const struct call *call, struct launch *launch) {
    const struct launch_config *config = call_pointer(call, 0);
    if (!config) return false;
    launch->handle = call_pointer(call, 1);
    launch->work.shape = config->shape;
    launch->stream_handle = streams_resolve(call, config->stream);
    launch->details.arguments = call_pointer(call, 2);
    launch->details.extra = call_pointer(call, 3);
    for (size_t i = 0; config->attributes && i < config->attribute_count; i++) {
        int id = config->attributes[i].id;
        launch->work.overlaps |= id == ATTRIBUTE_OVERLAP && config->attributes[i].value[0];
        launch->is_cooperative |= id == ATTRIBUTE_COOPERATIVE && config->attributes[i].value[0];
        launch->records_event |= id == ATTRIBUTE_PROGRAMMATIC_EVENT || id == ATTRIBUTE_COMPLETION_EVENT;
    }
    return true;
}

/* Zeroed in one piece, it would take a string instruction, which is slow to start. */
static void begin_work(struct work *work, enum work_kind kind) {
    memset(work, 0, offsetof(struct work, order));
    work->kind = kind;
    work->kernel = NULL;
    work->site = (struct site){0};
    work->token = (struct token){0};
}

bool launch_read(const struct call *call, size_t index, struct launch *launch) {
    enum launch_form form = call->hook->variant;
    if (index > 0 && form != FORM_LIST) return false;
    launch->handle = call_pointer(call, 0);
    launch->stream_handle = streams_argument(call);
    launch->details = (struct launch_details){0};
    launch->records_event = false;
    launch->is_cooperative = form == FORM_COOPERATIVE;
    launch->substitute.function = NULL;
    launch->footprints = NULL;
    begin_work(&launch->work, form == FORM_GRAPH ? WORK_GRAPH : WORK_KERNEL);
    switch (form) {
    case FORM_LIST:
        return read_from_list(call, index, launch);
    case FORM_CONFIG:
        return read_from_config(call, launch);
    case FORM_PLAIN:
    case FORM_COOPERATIVE:
        launch->work.shape = (struct launch_shape){{number(call, 1), number(call, 2), number(call, 3)},
                                                   {number(call, 4), number(call, 5), number(call, 6)},
                                                   number(call, 7)};
        launch->details.arguments = call_pointer(call, 9);
        if (form == FORM_PLAIN) launch->details.extra = call_pointer(call, 10);
        break;
    case FORM_GRID:
        launch->work.shape = (struct launch_shape){.grid = {number(call, 1), number(call, 2), 1}};
        break;
    case FORM_BARE:
        launch->work.shape = (struct launch_shape){.grid = {1, 1, 1}};
        break;
    case FORM_GRAPH:
        break;
    }
    return true;
}

NOINLINE int launch_substitute(struct call *call, struct launch *launch) {
    enum launch_form form = call->hook->variant;
    int arguments_at = form == FORM_CONFIG ? 2 : 9;
    struct changed_args changed;
    call_copy_args(call, &changed);
    call_change_arg(&changed, form == FORM_CONFIG, (uintptr_t)launch->substitute.function);
    call_change_arg(&changed, arguments_at, (uintptr_t)launch->substitute.arguments);
    call_change_arg(&changed, arguments_at + 1, 0);
    struct launch_config config;
    if (form == FORM_CONFIG) {
        config = *(const struct launch_config *)call_pointer(call, 0);
        config.shape.shared_bytes = launch->substitute.shared_bytes;
    }
    call_change_arg(&changed, form == FORM_CONFIG ? 0 : 7,
                    form == FORM_CONFIG ? (uintptr_t)&config : launch->substitute.shared_bytes);
    size_t log_length = driver_log_length();
    int code = call_real_changed(call, &changed);
    if (code == CODE_SUCCESS || api_code_is_sticky(code)) return code;
    driver_log_rewind(log_length);
    launch->substitute.function = NULL;
    return call_real(call);
}
