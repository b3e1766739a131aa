/* KERNEL_TIMEOUT: a thread watches the progress of each launch, and makes the `hang` finding. */

#include "blame/blame.h"
#include "checks/check.h"
#include "process/coverage.h"
#include "process/lock.h"
#include "process/own_thread.h"
#include "process/settings.h"
#include "report/findings.h"
#include "report/lifetime.h"
#include "stack/names.h"
#include "state/poll.h"
#include "state/sticky.h"
#include "util/hash.h"
#include "util/scratch.h"

static const double SHORTEST_TICK = 0.001;
static const double LONGEST_TICK = 0.05;

static atomic_bool is_watching;

/* The launch that each stream is running. The watching thread alone uses these. */
struct run {
    bool is_running, reported;
    uint64_t position;
    double seen_at;
    double timed_from; /* later than `seen_at` if another launch may have kept it off the GPU */
};

static struct extension runs = {.of = RECORD_STREAM, .size = sizeof(struct run)};

static struct run *run_on(const struct stream *stream) { return extension_of(stream, &runs); }

/* A launch that its stream has reached still waits if an earlier one, or one of higher priority, fills the GPU. */
static bool goes_before(const struct stream *other, const struct stream *stream) {
    bool is_earlier = run_on(other)->is_running && run_on(other)->seen_at <= run_on(stream)->seen_at;
    return other != stream && other->context == stream->context && (is_earlier || other->priority < stream->priority);
}

static bool may_hold_back(const struct stream *other, const struct stream *stream) {
    return run_on(other)->is_running && goes_before(other, stream);
}

static void restart_those_behind(const struct stream *stream, double now) {
    FOR_EACH_STREAM(behind) {
        if (goes_before(stream, behind)) run_on(behind)->timed_from = now;
    }
}

static bool observe(struct stream *stream, double now) {
    struct history *history = &stream->history;
    struct run *run = run_on(stream);
    struct work work;
    struct front front = history_read_progress(history);
    uint64_t position = front.progress == PROGRESS_RUNNING ? front.position : history->finished;
    bool has_marks = history->marked_at > position;
    bool is_running = front.progress == PROGRESS_RUNNING ||
                      (has_marks && history_get(history, position, &work) && work_is_launch(&work) && work.marked);
    if (run->position != position) restart_those_behind(stream, now);
    if (run->position != position || run->is_running != is_running) {
        *run = (struct run){.is_running = is_running, .position = position, .seen_at = now, .timed_from = now};
    }
    return has_marks || front.progress != PROGRESS_UNKNOWN;
}

static bool is_overdue(const struct stream *stream, double now) {
    struct run *run = run_on(stream);
    if (!run->is_running || run->reported) return false;
    FOR_EACH_STREAM(other) {
        const struct run *older = run_on(other);
        if (may_hold_back(other, stream) && !older->reported && older->seen_at < run->seen_at) run->timed_from = now;
    }
    return now - run->timed_from > settings()->kernel_timeout;
}

static void add_run(struct suspects *suspects, struct stream *stream) {
    struct work work;
    run_on(stream)->reported = true;
    if (history_get(&stream->history, run_on(stream)->position, &work)) {
        suspects_add_work(suspects, stream, run_on(stream)->position, &work);
    }
}

static void add_finding(void *data) {
    struct stream *stream = data;
    struct suspects suspects = {0};
    add_run(&suspects, stream);
    FOR_EACH_STREAM(other) {
        if (may_hold_back(other, stream)) add_run(&suspects, other);
    }
    const struct context *context = stream->context;
    struct finding finding = {
        .kind = kinds_name(KIND_HANG), .severity = SEVERITY_ERROR, .gpu = context ? context->gpu : NULL};
    bool is_part_of_graph = suspects.count && suspects.items[0].in_graph;
    finding.certain = suspects_are_one(&suspects) && !suspects.has_copies && !is_part_of_graph;
    blame_suspects(&finding, &suspects);

    const char *kernel = finding.certain ? finding.launches[0].kernel : NULL;
    const char *what = kernel                                ? scratch_printf("kernel %s", names_shortened(kernel))
                       : is_part_of_graph || !suspects.count ? "a graph"
                                                             : "a kernel";
    finding.message = scratch_printf("%s is still running after %g s", what, settings()->kernel_timeout);
    finding.hint =
        "look for a loop that never ends or a wait that nobody answers (cuda-gdb -p shows the line); "
        "if it only takes long, raise CUDACHECK_KERNEL_TIMEOUT";
    findings_add(&finding, hash_number(hash_number(HASH_START, stream->index), run_on(stream)->position));
}

static bool is_hung(struct context *context) {
    if (sticky_is_standing() || !lifetime_is_running()) return false;
    int code = poll_known_fault(context);
    return !api_code_is_sticky(code) && code != CODE_SHUTTING_DOWN && !sticky_is_standing();
}

/* A kernel that has faulted looks the same, and that is another check's to report. */
static void report(struct stream *stream) {
    struct context *context = stream->context;
    run_on(stream)->reported = true;
    if (!context) return;
    uint64_t errors = findings_error_events();
    notices_send(NOTICE_STALLED, &(struct notice){.context = context, .reason = "when KERNEL_TIMEOUT ran out"});
    if (is_hung(context)) lock_run(add_finding, stream);
    if (findings_error_events() > errors && lifetime_should_halt()) lifetime_halt_at_once();
}

static bool observe_all(double now) {
    bool is_busy = false;
    FOR_EACH_STREAM(stream) is_busy |= observe(stream, now);
    return is_busy;
}

/* It does not outstay the work, since a thread keeps its process alive after main has called pthread_exit. */
static void *watch(void *unused) {
    double tick = settings()->kernel_timeout / 10;
    tick = tick < SHORTEST_TICK ? SHORTEST_TICK : tick > LONGEST_TICK ? LONGEST_TICK : tick;
    pthread_setname_np(pthread_self(), "cudacheck");
    for (double busy_at = seconds_now();; sleep_for(tick)) {
        double now = seconds_now();
        if (observe_all(now)) busy_at = now;
        FOR_EACH_STREAM(stream) {
            if (is_overdue(stream, now)) report(stream);
        }
        if (now - busy_at < 1) continue;
        is_watching = false;
        bool is_busy = false;
        FOR_EACH_STREAM(stream) {
            is_busy |= history_read_progress(&stream->history).progress != PROGRESS_UNKNOWN;
            is_busy |= stream->history.marked_at > stream->history.finished;
        }
        if (!is_busy || atomic_exchange(&is_watching, true)) return unused;
    }
}

/* The thread ends when the GPU is idle. */
static void keep_watching(void) {
    atomic_thread_fence(memory_order_seq_cst); /* a thread that is leaving must see the launch */
    if (is_watching || atomic_exchange(&is_watching, true)) return;
    if (!own_thread_start(watch, NULL)) coverage_add_gap("no thread could be started", "KERNEL_TIMEOUT");
}

static int on_launch(struct op *op) {
    int code = op_next(op);
    if (code != CODE_SUCCESS) return code;
    for (const struct launch *each = op->launches.items; each < op->launches.items + op->launches.count; each++) {
        if (each->work.kind == WORK_KERNEL && submit_takes_token(&each->submission) && !each->has_token)
            coverage_add_loss(1, "their progress could not be read", "KERNEL_TIMEOUT for some launches");
    }
    keep_watching();
    return code;
}

static void on_marks_refused(const struct notice *notice) {
    coverage_add_gap(notice->reason, "KERNEL_TIMEOUT%s", progress_is_on ? " for graphs" : "");
}

static bool start(void) {
    if (settings()->kernel_timeout <= 0) return false;
    extension_reserve(&runs);
    return needs.start_times = true;
}

const struct check hang_check = {
    .start = start, .on[OP_LAUNCH] = on_launch, .notify[NOTICE_MARKS_REFUSED] = on_marks_refused};
