#include "state/captures.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "process/driver.h"
#include "process/fork_guard.h"
#include "process/lock.h"
#include "report/findings.h"
#include "state/own_calls.h"
#include "state/streams.h"

static struct open_capture {
    struct open_capture *next;
    struct capture capture;
} * newest;

static atomic_int open_count; /* one that could not be listed stays open, which only costs time */
static _Atomic uint64_t errors_before, begun;
static THREAD_LOCAL struct capture just_ended;

int captures_on_begin(struct call *call) {
    own_calls_hold_off();
    int code = call_real(call);
    if (code == CODE_SUCCESS && open_count++ == 0) errors_before = findings_failures();
    begun += code == CODE_SUCCESS;
    own_calls_allow();

    struct open_capture *added = code == CODE_SUCCESS ? malloc(sizeof *added) : NULL;
    if (!added) return code;
    enum capture_mode mode = (int)args_named(call->hook->function, call->args, "mode");
    added->capture = (struct capture){streams_argument(call), pthread_self(), mode, site_of(call, NULL)};
    lock_acquire();
    added->next = newest;
    newest = added;
    lock_release();
    return code;
}

static bool began_on(const struct capture *capture, void *stream) {
    return capture->stream == stream && (stream != STREAM_PER_THREAD || pthread_equal(capture->thread, pthread_self()));
}

/* The oldest: the stream's next capture can be listed before this one is taken off. */
static struct capture take(void *stream) {
    struct capture capture = {0};
    struct open_capture **found = NULL;
    lock_acquire();
    for (struct open_capture **link = &newest; *link; link = &(*link)->next) {
        if (began_on(&(*link)->capture, stream)) found = link;
    }
    if (found) {
        struct open_capture *ended = *found;
        capture = ended->capture;
        *found = ended->next;
        free(ended);
        open_count--;
    }
    lock_release();
    return capture;
}

int captures_on_end(struct call *call) {
    int code = call_real(call);
    bool ended = code == CODE_SUCCESS || code == CODE_CAPTURE_INVALIDATED || code == CODE_CAPTURE_UNJOINED ||
                 code == CODE_CAPTURE_WRONG_THREAD;
    just_ended = ended ? take(streams_argument(call)) : (struct capture){0};
    return code;
}

void captures_end_with(void *stream) {
    if (captures_are_open()) take(stream);
}

bool captures_are_open(void) { return open_count > 0; }

uint64_t captures_begun(void) { return begun; }

int captures_check(void *stream) {
    int status = 0;
    int code = DRIVER(cuStreamIsCapturing, stream, &status);
    return code == CODE_LEGACY_STREAM_IN_CAPTURE || (code == CODE_SUCCESS && status != 0) ? STREAM_CAPTURING : code;
}

size_t captures_find(void *stream, struct capture *found, size_t most) {
    size_t count = 0;
    lock_acquire();
    for (const struct open_capture *open = newest; open; open = open->next) {
        bool is_the_one = began_on(&open->capture, stream);
        if (is_the_one) count = 0;
        if (count < most) found[count] = open->capture;
        count++;
        if (is_the_one) break;
    }
    lock_release();
    return count;
}

const struct capture *captures_just_ended(void) { return just_ended.stream ? &just_ended : NULL; }

bool captures_saw_error(void) { return findings_failures() > errors_before; }

static void forget(void) {
    newest = NULL;
    open_count = 0;
    errors_before = 0;
}

IN_FORKED_CHILD(forget)
