#include "state/first_use.h"

#include <stdatomic.h>
#include <unistd.h>

static atomic_bool is_noted;
static struct first_use first;

bool first_use_note(const struct call *call) {
    if (atomic_exchange(&is_noted, true)) return false;
    first.site = site_of(call, NULL);
    first.call = call_name(call->outermost);
    first.process = getpid();
    return true;
}

const struct first_use *first_use(void) { return &first; }
