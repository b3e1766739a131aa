#include "report/kinds.h"

static const struct {
    char name[16], meaning[48];
} kinds[] = {
    {"api-error", "A CUDA call failed"},
    {"device-fault", "Work on the GPU faulted"},
    {"hang", "A kernel did not end in time"},
    {"overrun", "A kernel wrote out of bounds"},
    {"use-after-free", "A kernel wrote to freed memory"},
    {"uninitialized", "A copy read device memory that nothing wrote"},
    {"host-access", "The host touched device memory"},
    {"leak", "Memory was never freed"},
    {"stale-error", "One module read another's old error"},
    {"advice", "A call does not do what its name suggests"},
};

static const char causes[][24] = {
    "wrong-direction",    "out-of-range",     "host-pointer",   "null-pointer",  "double-free",
    "not-allocated",      "interior-pointer", "wrong-free",     "out-of-memory", "block-too-large",
    "too-many-registers", "empty-grid",       "grid-too-large", "shared-memory", "no-kernel-image",
    "no-driver",          "forked",           "capture-broken", "wrong-device",  "pageable-copy",
};

const char *kinds_name(size_t index) { return index < COUNT_OF(kinds) ? kinds[index].name : NULL; }

const char *kinds_cause(size_t index) { return index < COUNT_OF(causes) ? causes[index] : NULL; }

const char *kinds_meaning(const char *kind) {
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        if (strcmp(kinds[i].name, kind) == 0) return kinds[i].meaning;
    }
    return NULL;
}
