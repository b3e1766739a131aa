/* The text of a failed device assert. No call returns it: a thread of the driver writes it to stderr with vfprintf,
 * before any call returns the error. We read along, on the driver's own import of that function. */
#pragma once

#include "report/finding.h"

struct failed_assert {
    const char *condition;
    const char *function; /* a name or a signature; that of a kernel, or of what it calls */
    struct frame place;
    struct kernel_threads thread;
    uint64_t threads; /* that failed any assert, as far as the driver has said */
};

/* Call it once the driver is loaded. */
void asserts_listen(void);

/* The first since the last call, in scratch memory. False if none was seen. Call it inside lock_run. */
bool asserts_take(struct failed_assert *found);
