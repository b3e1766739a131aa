/* Prepares the environment for the processes to be checked. Each function exits if it cannot. */
#pragma once

#include "cli/flags.h"

/* The library beside the wrapper, or in ../lib from there. */
const char *environment_library(void);

/* Returns the path of the file to which the processes will append their records. It is removed at exit. */
const char *environment_prepare(const struct request *request);

void environment_set(const char *name, const char *value);
