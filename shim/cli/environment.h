/* Prepares the environment for the processes to be checked. Each function exits if it cannot. */
#pragma once

#include "cli/flags.h"

/* Returns the path of the file to which the processes will append their records. It is removed at exit. */
const char *environment_prepare(const struct request *request);

void environment_set(const char *name, const char *value);
