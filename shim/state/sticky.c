#include "state/sticky.h"

#include "process/counters.h"
#include "process/lock.h"

static uint64_t faults;
static bool was_reset; /* since the last fault */
static uint64_t launches_at_reset;

uint64_t sticky_note_fault(void) {
    was_reset = false;
    return ++faults;
}

void sticky_note_reset(void) {
    lock_acquire();
    if (faults > 0 && !was_reset) {
        was_reset = true;
        launches_at_reset = counter_total(COUNTER_LAUNCHES);
    }
    lock_release();
}

bool sticky_is_standing(void) {
    lock_acquire();
    bool has_recovered = was_reset && counter_total(COUNTER_LAUNCHES) > launches_at_reset;
    bool is_standing = faults > 0 && !has_recovered;
    lock_release();
    return is_standing;
}
