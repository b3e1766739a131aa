/* Tells a user at a terminal what a long wait is for, and under VERBOSE what each kernel took. One thread at a time
 * calls these, and never under the lock. */
#pragma once

#include "state/kernels.h"

/* Call it before PTX of this size is compiled, and give its result to the next afterwards. */
double compile_notice_show(const struct kernel *kernel, size_t bytes);
void compile_notice_end(const struct kernel *kernel, double start, bool is_compiled);
