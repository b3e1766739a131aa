/* Where CUDA was started. A forked child inherits this, and with it a CUDA that cannot be used. */
#pragma once

#include <sys/types.h>

#include "stack/site.h"

struct first_use {
    _Atomic pid_t process; /* 0 until CUDA has started */
    struct site site;
    const char *call;
};

/* The handler of cuInit. */
int first_use_on_init(struct call *call);

const struct first_use *first_use(void);
