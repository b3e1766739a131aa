#include "state/tests.h"

#include <stdlib.h>

#include "process/lock.h"
#include "report/origin.h"
#include "report/this_process.h"
#include "state/history.h"
#include "util/scratch.h"

enum { REMEMBERED = 256 };

/* Only those in which work was submitted. Under the lock. */
static struct period {
    uint64_t first, last;
    char *test; /* null between tests */
} periods[REMEMBERED];
static size_t period_count;
static _Atomic uint64_t covered_up_to;

void tests_note_change(void) {
    if (history_clock() == covered_up_to) return;
    lock_acquire();
    const char *test = this_process_test();
    struct period *period = &periods[period_count++ % REMEMBERED];
    free(period->test);
    *period = (struct period){covered_up_to + 1, history_clock(), test ? strdup(test) : NULL};
    covered_up_to = period->last;
    lock_release();
}

static const char *without_phase(const char *test) { return origin_test(&(struct origin){.test = test}); }

static const char *test_at(uint64_t order) {
    for (const struct period *period = periods; period < periods + min_u64(period_count, REMEMBERED); period++) {
        if (period->first <= order && order <= period->last) return without_phase(period->test);
    }
    return NULL;
}

static bool are_equal(const char *a, const char *b) { return a && b && strcmp(a, b) == 0; }

const char *tests_earlier(uint64_t first, uint64_t last) {
    const char *test = test_at(first);
    if (!are_equal(test, test_at(last)) || are_equal(test, without_phase(this_process_test()))) return NULL;
    return scratch_printf("%s", test);
}
