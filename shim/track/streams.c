#include "track/streams.h"

#include <sched.h>

#include "core/driver.h"
#include "track/captures.h"

static const double SPIN_SECONDS = 0.002;
static const double LONGEST_NAP_SECONDS = 0.005;

void *streams_resolve(const struct call *call, void *stream) {
    return !stream && api_is_per_thread(call->hook->function) ? STREAM_PER_THREAD : stream;
}

static int check_not_capturing(void *stream) {
    int status = 0;
    int code = DRIVER(cuStreamIsCapturing, stream, &status);
    return code == CODE_LEGACY_STREAM_IN_CAPTURE || (code == CODE_SUCCESS && status != 0) ? STREAM_CAPTURING : code;
}

int streams_identify(void *stream, struct stream_key *key) {
    *key = (struct stream_key){.id = (uintptr_t)stream};
    int mode = captures_enter();
    int code = check_not_capturing(stream);
    if (code == CODE_SUCCESS) {
        DRIVER(cuStreamGetCtx, stream, &key->context);
        DRIVER(cuStreamGetId, stream, &key->id);
    }
    captures_leave(mode);
    return code;
}

static int query(void *stream) {
    int mode = captures_enter();
    int code = check_not_capturing(stream);
    if (code == CODE_SUCCESS) code = DRIVER(cuStreamQuery, stream);
    /* The driver prints a failed assert's text, and what the kernel printed, when the program waits. */
    if (api_code_is_sticky(code)) DRIVER(cuStreamSynchronize, stream);
    captures_leave(mode);
    return code;
}

/* cuStreamSynchronize cannot be given up, so this polls. */
int streams_wait(void *stream, double deadline) {
    double start = seconds_now();
    for (;;) {
        int code = query(stream);
        double now = seconds_now();
        if (code != CODE_NOT_READY || now >= deadline) return code;
        if (now - start < SPIN_SECONDS) {
            sched_yield();
        } else {
            double nap = (now - start) / 32;
            nanosleep(&(struct timespec){0, (long)(1e9 * (nap < LONGEST_NAP_SECONDS ? nap : LONGEST_NAP_SECONDS))},
                      NULL);
        }
    }
}
