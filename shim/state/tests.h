/* Which test was running when work was submitted: a kernel can fault after its test has ended. */
#pragma once

#include "util/base.h"

/* Call it before a variable that names the test changes. */
void tests_note_change(void);

/* The test that submitted all work from `first` to `last`, by history_clock, as origin_test names it. Null if that is
 * the running one, or none, or several, or is no longer known. Call it inside lock_run. */
const char *tests_earlier(uint64_t first, uint64_t last);
