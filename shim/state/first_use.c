#include "state/first_use.h"

#include <stdatomic.h>
#include <unistd.h>

#include "state/driver_log.h"
#include "state/launch.h"

static atomic_bool is_noted;
static struct first_use first;

int first_use_on_init(struct call *call) {
    int code = call_real(call);
    if (code != CODE_SUCCESS || atomic_exchange(&is_noted, true)) return code;
    first.site = site_of(call, NULL);
    first.call = call_name(call->outermost);
    first.process = getpid();
    launch_note_start();
    driver_log_listen();
    return code;
}

const struct first_use *first_use(void) { return &first; }
