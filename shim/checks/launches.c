#include "checks/launches.h"

#include "checks/fault.h"
#include "checks/strict.h"
#include "core/counters.h"
#include "core/settings.h"
#include "track/launch.h"
#include "track/stream_work.h"

int launches_on_launch(struct call *call) {
    int fault = CODE_SUCCESS;
    int code = options_strict(settings()) ? strict_launch(call, &fault) : call_real(call);
    struct launch launch;
    if (code == CODE_SUCCESS) {
        counter_add(COUNTER_LAUNCHES);
    } else if (code != CODE_INVALID_HANDLE && launch_read(call, 0, &launch) && !launch.is_graph) {
        call->outermost->failed_kernel = launch.handle;
    }
    return code == CODE_SUCCESS ? fault : code;
}

int launches_on_context_end(struct call *call) {
    int code = options_strict(settings()) ? stream_work_on_context_end(call) : call_real(call);
    if (code == CODE_SUCCESS) fault_note_reset();
    return code;
}
