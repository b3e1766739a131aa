/* The text of a source line, without its indent, in scratch memory. */
#pragma once

#include "util/base.h"

/* Null if it cannot be read, or is blank. `compiled_size` is the size that the file had for the compiler, or 0. */
const char *source_line(const char *path, uint64_t compiled_size, int number);
