/* Where CUDA was started. A forked child inherits this, and with it a CUDA that cannot be used. */
#pragma once

#include <sys/types.h>

#include "stack/site.h"

struct first_use {
    _Atomic pid_t process; /* 0 until CUDA has started */
    struct site site;
    const char *call;
};

/* Call it after each cuInit that succeeds. Returns whether it was the first. */
bool first_use_note(const struct call *call);

const struct first_use *first_use(void);
