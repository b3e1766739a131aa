/* Who this process is, for its findings. */
#pragma once

#include "report/finding.h"

/* Its command line, in scratch memory. Call it inside lock_run, when the process begins. */
const char *const *this_process_read_command(size_t *count);

/* The running test, as the environment has it now, or null. */
const char *this_process_test(void);

struct origin this_process_origin(void);
