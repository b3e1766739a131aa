#include "process/next.h"

#include <stdatomic.h>

#include "process/loader.h"

struct next_functions next_functions;

static void *find(const char *name, const char *version, const char *other_version) {
    void *found = loader_lookup(RTLD_NEXT, name);
    return version && found == dlvsym(RTLD_NEXT, name, other_version) ? dlvsym(RTLD_NEXT, name, version) : found;
}

void next_find(void) {
    static atomic_bool has_finished;
    if (has_finished) return;
#define X(field, name, version, other_version) next_functions.field = find(#name, version, other_version);
    NEXT_FUNCTIONS(X)
#undef X
    has_finished = true;
}
