/* SYNC_LIMIT: how long sync mode waits, and what it learns from giving up. */
#pragma once

#include "state/launch.h"

enum wait_kind {
    WAIT_FOR_STREAM, /* before a launch, for earlier work */
    WAIT_FOR_KERNEL,
};

/* In seconds. It is 0 for the stream at a launch where that wait was given up before. */
double sync_timeout_limit(const struct launch *launch, enum wait_kind kind);

/* Makes a note, and sees to it that the same wait is not made again. */
void sync_timeout_give_up(const struct launch *launch, enum wait_kind kind);
