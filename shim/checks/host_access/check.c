/* A process that never starts CUDA keeps its handler of SIGSEGV as it is. */
#include "checks/check.h"

#include "checks/host_access/host_access.h"
#include "process/settings.h"

static bool start(void) { return settings()->handle_segv; }

static int on_init(struct op *op) {
    static atomic_bool is_watching;
    int code = op_next(op);
    if (code == CODE_SUCCESS && !atomic_exchange(&is_watching, true)) host_access_watch();
    return code;
}

const struct check host_access_check = {.start = start, .on[OP_INIT] = on_init};
