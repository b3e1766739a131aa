/* Stream captures: which streams are in one, and which errors are echoes of a broken one. */
#pragma once

#include "core/call.h"

/* In place of a code: the stream is being captured, so it runs nothing and cannot be waited for. */
enum { STREAM_CAPTURING = -1 };

int captures_on_begin(struct call *call);
int captures_on_end(struct call *call);

bool captures_are_open(void);

/* Asks the driver. Returns a code, or STREAM_CAPTURING. Never call it under the lock. */
int captures_check(void *stream);

static inline bool captures_include(void *stream) {
    return captures_are_open() && captures_check(stream) == STREAM_CAPTURING;
}

/* Whether an error was reported while the captures that are, or were last, open went on. */
bool captures_saw_error(void);
