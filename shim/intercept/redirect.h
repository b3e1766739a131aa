/* Makes functions of the program jump to their hooks. Only for start-up, before any of its code runs. */
#pragma once

#include "core/call.h"

struct redirect {
    const struct api_function *function;
    uint8_t *entry;
    size_t moved; /* from prologue_movable */
};

/* Takes at least one. False, with no code changed, if the system refused. */
bool redirect_all(const struct redirect *redirects, size_t count, struct runtime_queries runtime);
