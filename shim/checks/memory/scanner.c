#include "checks/memory/scanner.h"

#include "process/driver.h"
#include "state/own_calls.h"
#include "state/poll.h"
#include "state/submit.h"

enum { FILL_THREADS = 256, FILL_WORDS_EACH = 4, SCAN_LANES = 16, SCAN_ROWS = 32, HIGHEST_PRIORITY = -1000 };

enum { JOB_BLOCKS_MIN = 4, JOB_BLOCK_BYTES = 8192 };

static const double BRIEF_SECONDS = 0.01;
static const double LONG_SECONDS = 1;

extern const char scanner_ptx[];

static uint64_t on_gpu(const struct scanner *scanner, const volatile void *field) {
    return scanner->page_address + ((uintptr_t)field - (uintptr_t)scanner->page);
}

static int set_up(struct scanner *scanner) {
    void *module;
    int code = DRIVER(cuModuleLoadData, &module, scanner_ptx);
    if (!code) code = DRIVER(cuModuleGetFunction, &scanner->fill, module, "cudacheck_fill");
    if (!code) code = DRIVER(cuModuleGetFunction, &scanner->scan, module, "cudacheck_scan");
    if (!code) code = DRIVER(cuModuleGetFunction, &scanner->upkeep, module, KERNEL_OF_UPKEEP);
    if (!code) code = DRIVER(cuStreamCreateWithPriority, &scanner->stream, STREAM_NON_BLOCKING, HIGHEST_PRIORITY);
    if (!code) code = own_calls_pin((void **)&scanner->page, sizeof *scanner->page, &scanner->page_address);
    if (code) return code;
    memset(scanner->page, 0, sizeof *scanner->page);
    return DRIVER(cuStreamWriteValue32_v2, scanner->stream, on_gpu(scanner, &scanner->page->found), 0, 0);
}

int scanner_start(struct scanner *scanner, struct context *context) {
    *scanner = (struct scanner){.context = context, .page = scanner->page};
    struct own_calls calls;
    int code = own_calls_enter(&calls, context) ? set_up(scanner) : CODE_NO_CONTEXT;
    own_calls_leave(&calls);
    return code;
}

/* A launch on the program's stream can block, so other threads' own calls must not wait for it. */
static bool launch(struct scanner *scanner, void *stream, void *kernel, struct launch_shape shape, void **arguments) {
    struct own_calls calls;
    struct stream *programs = stream ? streams_find(stream) : NULL;
    if (programs) submit_begin_rival(programs);
    bool is_queued = (stream || own_calls_enter(&calls, scanner->context)) &&
                     DRIVER(cuLaunchKernel, kernel, shape.grid[0], shape.grid[1], 1, shape.block[0], shape.block[1], 1,
                            0, stream ? stream : scanner->stream, arguments, NULL) == CODE_SUCCESS;
    if (programs) submit_end_rival(programs);
    if (!stream) own_calls_leave(&calls);
    return is_queued;
}

bool scanner_fill(struct scanner *scanner, void *stream, struct fill fills[FILLS_AT_ONCE], size_t count) {
    uint64_t bytes = 0;
    for (size_t i = 0; i < count; i++) bytes = max_u64(bytes, fills[i].span.end - fills[i].span.start);
    uint32_t blocks = (uint32_t)min_u64(bytes / sizeof(uint32_t) / FILL_THREADS / FILL_WORDS_EACH + 1, FILL_BLOCKS_MAX);
    struct launch_shape shape = {.grid = {blocks, (uint32_t)count}, .block = {FILL_THREADS, 1}};
    return launch(scanner, stream, scanner->fill, shape, (void *[]){fills});
}

int scanner_run(struct scanner *scanner, void *stream, struct job jobs[JOBS_AT_ONCE], size_t count,
                const uint32_t *round) {
    static const struct pattern patterns[] = {PATTERN_ZONE, PATTERN_UNWRITTEN};
    uint64_t letters = on_gpu(scanner, scanner->page->letters);
    uint64_t flags = round ? on_gpu(scanner, scanner->page->rounds) : 0;
    uint32_t own_round = round ? *round : 0;
    uint32_t job_count = (uint32_t)count;
    uint32_t blocks = JOB_BLOCKS_MIN;
    for (size_t i = 0; i < count; i++) {
        while (blocks < JOB_BLOCKS_MAX && (jobs[i].span.end - jobs[i].span.start) / blocks > JOB_BLOCK_BYTES)
            blocks *= 2;
    }
    return DRIVER(cuLaunchKernel, scanner->upkeep, blocks, 1, 1, FILL_THREADS, 1, 1, 0, stream,
                  (void *[]){&letters, &job_count, (void *)patterns, jobs, &flags, &own_round}, NULL);
}

void scanner_call_off_jobs(struct scanner *scanner) {
    uint32_t letters = scanner->letters_by_end_of[(scanner->round - 1) % ROUNDS_KEPT];
    while (scanner_has_letter(scanner, letters)) letters++;
    scanner->letters_by_end_of[scanner->round % ROUNDS_KEPT] = letters;
    uint32_t round = ++scanner->round;
    for (size_t i = 0; i < JOB_BLOCKS_MAX; i++)
        atomic_store_explicit(&scanner->page->rounds[i].round, round, memory_order_relaxed);
    atomic_thread_fence(memory_order_seq_cst);
}

bool scanner_scan(struct scanner *scanner, void *stream, size_t first_slot, size_t count, unsigned tag) {
    uint64_t found = on_gpu(scanner, &scanner->page->found);
    uint64_t slots = on_gpu(scanner, &scanner->page->slots[first_slot]);
    uint64_t results = on_gpu(scanner, &scanner->page->results[first_slot]);
    uint32_t slot_count = (uint32_t)count;
    struct pattern patterns[SLOT_KINDS] = {[SLOT_ZONE] = PATTERN_ZONE, [SLOT_FREED] = PATTERN_FREED};
    struct launch_shape shape = {.grid = {(slot_count + SCAN_ROWS - 1) / SCAN_ROWS, 1},
                                 .block = {SCAN_LANES, (uint32_t)min_u64(count, SCAN_ROWS)}};
    return launch(scanner, stream, scanner->scan, shape,
                  (void *[]){&found, &slots, &results, &slot_count, &tag, patterns});
}

bool scanner_signal(struct scanner *scanner, void *stream, size_t signal) {
    struct own_calls calls;
    uint64_t address = on_gpu(scanner, &scanner->page->signals[signal]);
    bool is_queued = (stream || own_calls_enter(&calls, scanner->context)) &&
                     DRIVER(cuStreamWriteValue32_v2, stream ? stream : scanner->stream, address, 1, 0) == CODE_SUCCESS;
    if (!stream) own_calls_leave(&calls);
    return is_queued;
}

static int query(const struct scanner *scanner) {
    struct own_calls calls;
    int code = own_calls_enter(&calls, scanner->context) ? DRIVER(cuStreamQuery, scanner->stream) : CODE_NO_CONTEXT;
    own_calls_leave(&calls);
    return code;
}

static bool wait_within(struct scanner *scanner, double seconds) {
    double start = seconds_now();
    int code;
    while ((code = query(scanner)) == CODE_NOT_READY && seconds > scanner->gave_up_after) {
        double now = seconds_now();
        if (now - start > seconds) scanner->gave_up_after = seconds;
        poll_pause(start, now);
    }
    if (code == CODE_SUCCESS) scanner->gave_up_after = 0;
    return code == CODE_SUCCESS;
}

bool scanner_wait(struct scanner *scanner) {
    bool is_busy = false;
    FOR_EACH_STREAM(stream)
    is_busy |= contexts_owner(stream->context) == scanner->context && !history_is_idle(&stream->history);
    return wait_within(scanner, is_busy ? BRIEF_SECONDS : LONG_SECONDS);
}

static void set_cancelled(struct scanner *scanner, bool is_set) {
    for (size_t i = 0; i < FILL_BLOCKS_MAX; i++) scanner->page->cancelled[i].is_set = is_set;
}

uint64_t scanner_begin_fresh(struct scanner *scanner) {
    struct cancel_flag *flags = scanner->page->cancelled;
    if (flags->is_set || scanner->gave_up_after > 0) {
        if (!wait_within(scanner, LONG_SECONDS)) return 0;
        set_cancelled(scanner, false);
    }
    return on_gpu(scanner, flags);
}

bool scanner_end_fresh(struct scanner *scanner) {
    if (wait_within(scanner, LONG_SECONDS)) return true;
    set_cancelled(scanner, true);
    sleep_for(SCANNER_GRACE_SECONDS);
    return false;
}
