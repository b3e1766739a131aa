/* The program and the test that a finding belongs to. The results are in scratch memory, or in the arguments. */
#pragma once

#include "report/finding.h"

/* Sets `program` and `script` from a command line. */
void origin_set_command(struct origin *origin, const char *const *words, size_t count);

/* The script's name if there is one, else the program's, without a folder. */
const char *origin_title(const struct origin *origin);

/* The test to blame, without the phase that pytest appends. Null for none. */
const char *origin_test(const struct origin *origin);
