/* The files that the wrapper writes at the end. */
#pragma once

#include <stdio.h>

#include "cli/verdict.h"

typedef void format_writer(FILE *file, const struct verdict *verdict);

format_writer junit_write, sarif_write, baseline_write;
