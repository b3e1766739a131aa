#include "checks/fault/final_sync.h"

#include <stdlib.h>

#include "checks/fault/driver_abort.h"
#include "checks/fault/dump_config.h"
#include "checks/fault/fault.h"
#include "process/coverage.h"
#include "process/fork_guard.h"
#include "process/lock.h"
#include "process/settings.h"
#include "report/findings.h"
#include "report/lifetime.h"
#include "state/poll.h"
#include "state/probes.h"
#include "state/sticky.h"

enum { RUNTIMES_MAX = 256, SYNCS_WITHOUT_TIME_MAX = 16 };

static const char CUT_OFF[] = "the process called exec";
static const char OUT_OF_TIME[] = "the time to wait for it ran out; CUDACHECK_SYNC_LIMIT sets how long that is";
static const char AT_EXIT[] = "at exit" NOT_RETURNED;

static atomic_bool is_exiting;
static THREAD_LOCAL bool is_before_exec;
static _Atomic uint64_t waited_up_to; /* by history_clock: the exit does not wait twice for the same work */

/* A kernel can be meant to run until the exit cuts it off. */
static const double USUAL_SECONDS = 1;

double final_sync_time_limit(void) {
    if (!settings_limit_waits()) return USUAL_SECONDS;
    return settings()->sync_limit > 0 ? settings()->sync_limit : option_defaults.sync_limit;
}

/* We do not know of every wait of the program's, such as that in a free. */
static void add_gap(const char *reason) {
    coverage_add_gap(is_before_exec ? CUT_OFF : reason, "work that was not seen to finish");
}

static bool has_work(void) { return work_is_announced || copy_is_announced; }

static void await_new_work(void) {
    work_is_announced = false;
    copy_is_announced = false;
}

/* Work that came since the wait began is some other thread's business. The driver has the last word. */
static bool is_awaited(struct stream *stream, uint64_t began) {
    struct history *history = &stream->history;
    if (history->last_order <= waited_up_to) return false;
    history_read_progress(history);
    if (history->last_order <= began) return !history_is_idle(history) || history_is_unconfirmed(history);
    struct work oldest;
    return history_get(history, history_first_unfinished(history), &oldest) && oldest.order <= began;
}

/* A query of the legacy stream covers the blocking ones. */
static bool can_see_end(struct stream *stream) {
    return poll_is_possible(stream) || stream->kind == STREAM_IS_BLOCKING ||
           history_last_token(&stream->history).slot || stream->history.marked_at == history_end(&stream->history);
}

/* Returns a sticky code, CODE_NOT_READY if there is more to wait for, or else success. It sets `*obstacle` if a stream
 * cannot be waited for. */
static int poll_once(struct context *context, uint64_t began, const char **obstacle) {
    int verdict = CODE_SUCCESS;
    FOR_EACH_STREAM(stream) {
        if (stream->context != context || !is_awaited(stream, began)) continue;
        int code = poll_is_possible(stream) ? poll_stream(stream) : poll_context(context);
        if (api_code_is_sticky(code)) return code;
        if (history_is_idle(&stream->history)) {
            if (code == CODE_NOT_READY && history_is_unconfirmed(&stream->history)) verdict = CODE_NOT_READY;
        } else if (code != CODE_NOT_READY && code != CODE_SUCCESS) {
            *obstacle = "the driver would not answer";
        } else if (can_see_end(stream)) {
            verdict = CODE_NOT_READY;
        } else {
            *obstacle = "its end cannot be seen";
        }
    }
    return verdict;
}

/* Ask it last, since the end of one stream shows that of those which it has joined. */
static bool can_hide_fault(const struct context *context, uint64_t began) {
    FOR_EACH_STREAM(stream) {
        if (stream->context == context && is_awaited(stream, began) && history_can_still_fault(&stream->history))
            return true;
    }
    return false;
}

/* Returns as poll_once does. */
static int poll_until_done(struct context *context, double start) {
    uint64_t began = history_clock();
    const char *obstacle = NULL;
    int code = CODE_SUCCESS;
    while (!sticky_is_standing() && (code = poll_once(context, began, &obstacle)) == CODE_NOT_READY) {
        if (seconds_now() - start >= final_sync_time_limit()) {
            add_gap(OUT_OF_TIME);
            break;
        }
        poll_pause(start, seconds_now());
    }
    if (obstacle && can_hide_fault(context, began)) add_gap(obstacle);
    return code;
}

/* Returns whether it reported a fault. */
static bool wait_for(struct context *context, double start, const struct call *call, const char *occasion) {
    int code = poll_until_done(context, start);
    if (code == CODE_SUCCESS && dump_config_is_on && !sticky_is_standing()) {
        if (!probes_fence(context))
            coverage_add_gap("while dumps are on only a mark shows one, and none could be put",
                             "a fault of the last launches");
        code = poll_until_done(context, start);
    }
    if (code == CODE_NOT_READY || sticky_is_standing()) driver_abort_give_way(false);
    return api_code_is_sticky(code) && fault_report(call, occasion, code);
}

static void leave_unchecked(void) {
    bool is_busy = false;
    FOR_EACH_STREAM(stream) is_busy |= history_cleared(&stream->history) < history_end(&stream->history);
    waited_up_to = history_clock();
    if (!is_busy || !lock_acquire_within(1)) return;
    add_gap("the process exited from a signal handler");
    lock_release();
}

/* `unsafe` is the least interruption that rules out calling CUDA. */
static bool synchronize(enum interruption unsafe, double start, const char *occasion) {
    if (stack_interruption() >= unsafe) {
        leave_unchecked();
        return false;
    }
    int saved_errno = errno;
    uint64_t errors = findings_error_events();
    uint64_t began = history_clock();
    FOR_EACH_CONTEXT(context) wait_for(context, start, NULL, occasion);
    waited_up_to = began;
    notices_send(NOTICE_FINAL_SYNC, NULL);
    errno = saved_errno;
    return findings_error_events() > errors && settings()->halt != HALT_NEVER;
}

/* A launch after this sync orders another, and all of them share one limit. One during it does not, or a thread
 * that keeps launching would order them without end. A signal handler that calls exit has CUDA
 * clean up anyway. */
static void at_exit(void) {
    static _Atomic double seconds_spent;
    static atomic_int syncs_without_time;
    if (!has_work() || !lifetime_is_running()) return;
    if (seconds_spent >= final_sync_time_limit() && ++syncs_without_time > SYNCS_WITHOUT_TIME_MAX) {
        add_gap(OUT_OF_TIME);
        return;
    }
    fork_guard_atexit(at_exit); /* for an exit that cuts this sync short */
    double start = seconds_now() - seconds_spent;
    bool must_halt = synchronize(INTERRUPTED_CUDA, start, AT_EXIT);
    seconds_spent = seconds_now() - start;
    is_exiting = true;
    await_new_work();
    if (must_halt) lifetime_halt();
}

/* A signal handler that calls _exit counts on nothing being run. */
void final_sync_before_quick_exit(void) {
    if (!has_work() || !lifetime_is_running()) return;
    if (synchronize(INTERRUPTED_PROGRAM, seconds_now(), AT_EXIT)) lifetime_halt_at_once();
    await_new_work();
}

/* The sync at exit stays armed, since the exec can fail. */
void final_sync_before_exec(void) {
    if (is_exiting || !lifetime_is_running()) return;
    is_before_exec = true;
    if (synchronize(INTERRUPTED_PROGRAM, seconds_now(), "before an exec" NOT_RETURNED)) lifetime_halt_at_once();
    is_before_exec = false;
}

void final_sync_after_failed_exec(void) {
    if (is_exiting || !lifetime_is_running() || !lock_acquire_within(1)) return;
    waited_up_to = 0;
    coverage_close_gap(CUT_OFF);
    lock_release();
}

bool final_sync_is_pending(void) { return lifetime_is_running() && history_clock() != waited_up_to; }

bool final_sync_would_wait(uint64_t began) {
    bool is_busy = false;
    FOR_EACH_CONTEXT(context) {
        int code = poll_once(context, began, &(const char *){NULL});
        if (api_code_is_sticky(code)) return false;
        is_busy |= code == CODE_NOT_READY;
    }
    return is_busy && !sticky_is_standing();
}

void final_sync_now(const char *occasion, bool has_time) {
    if (synchronize(INTERRUPTED_CUDA, seconds_now() - (has_time ? 0 : final_sync_time_limit()), occasion))
        lifetime_halt();
}

/* By the first launch or copy the runtime has registered its own handler, so ours runs before that. */
void final_sync_arm(void) {
    is_exiting = false; /* a later exit handler can launch */
    fork_guard_atexit(at_exit);
}

/* The handler of any runtime shuts the driver down, and libraries such as cuBLAS bring their own. A forked
 * child has no driver, and can find the lock of atexit held for good. */
void final_sync_note_runtime(void) {
    static atomic_int times;
    if (has_work() && times < RUNTIMES_MAX && ++times) fork_guard_atexit(at_exit);
}

void final_sync_before_end(const struct notice *notice) {
    struct call *outermost = notice->call->outermost;
    if (lifetime_is_running()) outermost->found_error |= wait_for(notice->context, notice->start, outermost, NULL);
}
