#include "checks/kernel/omissions.h"

#include "process/coverage.h"
#include "process/lock.h"
#include "stack/names.h"

enum { REASONS_MAX = 8 };

static const char *const parts[OMISSIONS] = {
    [OMITS_RACES] = "races in shared memory",
    [OMITS_UNWRITTEN_SHARED] = "reads of unwritten shared memory",
    [OMITS_BARRIERS] = "threads at different barriers",
    [OMITS_MASKS] = "lanes with different masks",
    [OMITS_NANS] = "new NaNs",
};

static const char *_Atomic told[OMISSIONS][REASONS_MAX];

struct telling {
    const struct twin *twin;
    const char *part, *reason;
};

static void tell(void *data) {
    const struct telling *telling = data;
    coverage_add_gap(telling->reason, "%s, first in kernel %.80s", telling->part,
                     names_shortened(telling->twin->kernel->signature));
}

void omissions_tell(const struct twin *twin, enum omission omission, const char *reason) {
    for (size_t i = 0; i < REASONS_MAX; i++) {
        const char *known = NULL;
        if (atomic_compare_exchange_strong(&told[omission][i], &known, reason))
            lock_run(tell, &(struct telling){twin, parts[omission], reason});
        if (!known || known == reason) return;
    }
}

void omissions_tell_all(const struct twin *twin) {
    if (twin->rewritten.has_descriptors)
        coverage_add_gap("their addresses are in descriptors",
                         "the accesses of kernels to textures, surfaces and tensor maps");
    for (enum omission omission = 0; omission < OMISSIONS; omission++) {
        if (twin->rewritten.omissions[omission]) omissions_tell(twin, omission, twin->rewritten.omissions[omission]);
    }
}

static void forget(void) { memset((void *)told, 0, sizeof told); }

IN_FORKED_CHILD(forget)
