/* The wait for the GPU that the pytest plug-in asks for after each phase of a test. It is cut into short calls, so
 * that Python can handle signals in between. python/cudacheck/plugin/gpu.py is the other side. */
#include "checks/fault/final_sync.h"
#include "process/settings.h"
#include "state/poll.h"
#include "state/sticky.h"

enum gpu_state { GPU_IDLE, GPU_BUSY, GPU_STILL_BUSY, GPU_LOST };

static const double CALL_SECONDS = 0.1;

/* Long, since work that outlasts it can fail the wrong test. */
static const double USUAL_SECONDS = 60;

enum gpu_state libcudacheck_wait_after_test(int calls_before);

static bool has_time_left(double start) {
    double limit = settings_limit_waits() ? settings()->sync_limit : USUAL_SECONDS;
    return limit == 0 || seconds_now() - start < limit;
}

/* Call it again for as long as it returns GPU_BUSY. */
EXPORTED enum gpu_state libcudacheck_wait_after_test(int calls_before) {
    static double start;
    static uint64_t began;
    if (!final_sync_is_pending()) return sticky_is_standing() ? GPU_LOST : GPU_IDLE;
    const double called = seconds_now();
    if (calls_before == 0) {
        start = called;
        began = history_clock();
    }
    bool is_busy;
    while ((is_busy = final_sync_would_wait(began)) && has_time_left(start)) {
        if (seconds_now() - called >= CALL_SECONDS) return GPU_BUSY;
        poll_pause(start, seconds_now());
    }
    final_sync_now("by pytest's wait for the GPU" NOT_RETURNED, !is_busy);
    return sticky_is_standing() ? GPU_LOST : is_busy ? GPU_STILL_BUSY : GPU_IDLE;
}
