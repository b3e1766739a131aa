#include "checks/launches.h"

#include <stdlib.h>

#include "checks/hang.h"
#include "checks/last_look.h"
#include "checks/strict.h"
#include "core/counters.h"
#include "core/settings.h"
#include "track/captures.h"
#include "track/events.h"
#include "track/graph_sites.h"
#include "track/graphs.h"
#include "track/refusals.h"
#include "track/tails.h"

/* Then the driver's launch returns its own kernel's fault. Otherwise a launch that returns one never ran. */
RARE static bool driver_blocks(void) {
    const char *value = getenv("CUDA_LAUNCH_BLOCKING");
    return value && strtol(value, NULL, 10) != 0;
}

static void identify(struct launch *launch, const struct call *call) {
    launch->is_captured = captures_include(launch->stream_handle);
    launch->stream = launch->is_captured ? NULL : streams_get(launch->stream_handle);
    if (!launch->stream && !launch->is_captured) return;
    if (launch->work.kind == WORK_GRAPH) {
        graphs_identify(launch);
    } else {
        launch->work.kernel = kernels_get(launch->handle);
    }
    launch->work.site = site_of(call, launch->handle);
}

static void begin(struct launch *launch) {
    if (launch->records_event) events_forget_all();
    if (launch->stream) tails_before_launch(launch->stream);
    submit_begin(&launch->submission, launch->stream, &launch->work, &launch->details);
    if (launch->work.kind == WORK_GRAPH) graphs_before_launch(launch);
}

static void end(const struct launch *launch, int code) {
    if (code != CODE_SUCCESS && !(api_code_is_sticky(code) && driver_blocks())) {
        submit_refuse(&launch->submission);
    } else if (launch->is_captured) {
        graph_sites_add_captured(launch->stream_handle, launch->work.site);
    } else {
        char arguments[ARGUMENT_BYTES_MAX];
        const struct kernel *kernel = launch->work.kind == WORK_KERNEL && !code ? launch->work.kernel : NULL;
        submit_accept(&launch->submission, arguments,
                      kernel_copy_arguments(kernel, launch->details.arguments, launch->details.extra, arguments));
    }
}

static int launch_all(struct call *call, struct launch *launches, size_t count) {
    for (size_t i = 0; i < count; i++) begin(&launches[i]);
    int code = call_real(call);
    for (size_t i = 0; i < count; i++) end(&launches[i], code);

    if (code == CODE_SUCCESS) {
        counter_add(COUNTER_LAUNCHES);
        last_look_arm();
        if (settings()->kernel_timeout > 0) hang_watch();
    } else if (count > 0 && launches[0].work.kind == WORK_KERNEL) {
        const struct launch *first = &launches[0];
        refusals_note(call, (struct refusal){first->handle, first->work.shape, first->stream_handle, REFUSED_LAUNCH});
    }
    return code;
}

FLAT int launches_on_launch(struct call *call) {
    struct launch launches[LAUNCHES_PER_CALL_MAX];
    size_t count = 0;
    while (count < LAUNCHES_PER_CALL_MAX && launch_read(call, count, &launches[count]))
        identify(&launches[count++], call);

    bool is_strict = options_strict(settings());
    struct strict_call strict;
    if (is_strict) strict = strict_before(call, launches, count);
    int code = launch_all(call, launches, count);
    return is_strict ? strict_after(&strict, code) : code;
}
