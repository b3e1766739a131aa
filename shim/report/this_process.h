/* Who this process is, for its findings. */
#pragma once

#include "process/options.h"
#include "report/finding.h"

#define TEST_VARIABLE OPTION_PREFIX "TEST"
#define PYTEST_VARIABLE "PYTEST_CURRENT_TEST"

/* Its command line, in scratch memory. Call it inside lock_run, when the process begins. */
const char *const *this_process_read_command(size_t *count);

/* What to type into a shell to run it again: under a wrapper, all that this runs. */
const char *this_process_command(void);

/* The running test, as the environment has it now, or null. */
const char *this_process_test(void);

/* Sets all but `earlier_test`, unless it has the pid of another process. */
void this_process_describe(struct origin *origin);
