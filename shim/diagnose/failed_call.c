#include "diagnose/failed_call.h"

#include "process/peek.h"

static const struct arg *find(const struct failed_call *failed, const char *names, bool wants_pointer) {
    for (const struct arg *arg = failed->args; arg < failed->args + failed->arg_count; arg++) {
        bool fits = wants_pointer ? arg->type == ARG_POINTER : arg->type == ARG_SIGNED || arg->type == ARG_UNSIGNED;
        if (fits && glob_matches(names, arg->name)) return arg;
    }
    return NULL;
}

const struct arg *failed_pointer(const struct failed_call *failed, const char *names) {
    return find(failed, names, true);
}

const struct arg *failed_number(const struct failed_call *failed, const char *names) {
    return find(failed, names, false);
}

void *failed_stream(const struct failed_call *failed) {
    const struct arg *arg = failed_pointer(failed, "?(h)[Ss]tream");
    if (arg && !arg->number && api_is_per_thread(failed->call->hook->function)) return STREAM_PER_THREAD;
    return (void *)value_or(arg, 0);
}

struct phrase failed_advice(const struct failed_call *failed, const char *runtime_name, const char *driver_name) {
    if (!runtime_name) return phrase("%s", driver_name);
    return failed->is_runtime ? phrase("%s", runtime_name) : phrase("%s (or %s)", driver_name, runtime_name);
}

const struct arg *failed_argument(const struct failed_call *failed, const char *names) {
    for (const struct arg *arg = failed->args; arg < failed->args + failed->arg_count; arg++) {
        if (glob_matches(names, arg->name)) return arg;
    }
    return NULL;
}

uint64_t failed_value(const struct failed_call *failed, const struct arg *arg) {
    if (arg->type != ARG_CONSTANT) return arg->number;
    return (uint32_t)args_named(failed->call->hook->function, failed->call->args, arg->name);
}

uint64_t failed_word(const struct failed_call *failed, const char *names) {
    const struct arg *arg = failed_argument(failed, names);
    return arg ? failed_value(failed, arg) : 0;
}

bool failed_read(const struct failed_call *failed, const char *names, void *to, size_t size) {
    uintptr_t address = failed_word(failed, names);
    return address && peek(to, address, size);
}
