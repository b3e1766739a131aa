/* Stream captures: which streams are in one, where each began, and which errors are echoes of a broken one. */
#pragma once

#include <pthread.h>

#include "api/cuda_abi.h"
#include "stack/site.h"

/* In place of a code: the stream is being captured, so it runs nothing and cannot be waited for. */
enum { STREAM_CAPTURING = -1 };

/* When something was done: by history_clock, and in which capture, as captures_begun counts them, or else 0. */
struct moment {
    uint64_t clock, capture;
};

struct capture {
    void *stream; /* on which it began, resolved */
    pthread_t thread;
    enum capture_mode mode;
    struct site began;
};

int captures_on_begin(struct call *call);
int captures_on_end(struct call *call);

/* Call it when a stream is destroyed, which ends a capture that began on it. */
void captures_end_with(void *stream);

bool captures_are_open(void);

/* How many have ever begun. */
uint64_t captures_begun(void);

/* Asks the driver. Returns a code, or STREAM_CAPTURING. Never call it under the lock. */
int captures_check(void *stream);

static inline bool captures_include(void *stream) {
    return captures_are_open() && captures_check(stream) == STREAM_CAPTURING;
}

/* The open capture that began on this resolved stream, or else all that are open, newest first. Writes at most
 * `most`, and returns how many there are. */
size_t captures_find(void *stream, struct capture *found, size_t most);

/* The one that this thread's last attempt to end a capture did end, or null. */
const struct capture *captures_just_ended(void);

/* Whether an error was reported while the captures that are, or were last, open went on. */
bool captures_saw_error(void);
