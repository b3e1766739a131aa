/* The summary's lines on the checks inside kernels. Call it inside lock_run. */
#pragma once

#include "process/kernel_coverage.h"
#include "util/text.h"

/* Each line begins with `lead`. */
void coverage_text_kernels(struct text *text, const char *lead, const struct kernel_coverage *coverage);
