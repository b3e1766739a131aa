/* The command that tells more about a fault than this run could, as the end of a hint. Call these inside lock_run. */
#pragma once

#include "report/finding.h"

/* After a run without a dump. */
const char *next_step_memcheck(void);
const char *next_step_dump(const struct finding *finding);

/* After a run with one. `symbol` is the guilty kernel's, or null. */
const char *next_step_sanitizer(const struct finding *finding, const char *symbol);
