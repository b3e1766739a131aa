#include "checks/kernel/lookout.h"

#include "checks/kernel/violations.h"
#include "process/coverage.h"
#include "process/own_thread.h"
#include "report/lifetime.h"

static const double NAP_SECONDS = 0.5;

/* For so many after a launch it stays even if nothing tells whether the kernel still runs. */
enum { BLIND_NAPS = 10 };

static atomic_bool is_watching;
static atomic_int naps;

static bool is_busy(void) {
    FOR_EACH_STREAM(stream) {
        bool is_known = history_read_progress(&stream->history).progress != PROGRESS_UNKNOWN;
        if (!history_is_idle(&stream->history) && (is_known || naps < BLIND_NAPS)) return true;
    }
    return false;
}

/* News gets one nap's time to be read by a call of the program's, which the finding can then name. The thread does not
 * outstay the work, since it would keep the process alive after main has called pthread_exit. */
static void *watch(void *unused) {
    for (bool was_due = false;; naps++) {
        sleep_for(NAP_SECONDS);
        if (!lifetime_is_running()) return unused;
        if (was_due && is_busy()) {
            violations_collect(NULL, false);
            if (lifetime_should_halt()) lifetime_halt_at_once();
        }
        was_due = violations_are_due();
        if (is_busy()) continue;
        is_watching = false;
        if (!is_busy() || atomic_exchange(&is_watching, true)) return unused;
    }
}

void lookout_keep(void) {
    naps = 0;
    if (!is_watching && !atomic_exchange(&is_watching, true) && !own_thread_start(watch, NULL))
        coverage_add_gap("no thread could be started", "the barriers of kernels that never end");
}

static void forget(void) { is_watching = false; }

IN_FORKED_CHILD(forget)
