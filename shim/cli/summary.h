/* The end of a run: what was found, what was checked and what was not, and the verdict. */
#pragma once

#include "cli/flags.h"
#include "cli/run.h"
#include "cli/tally.h"

/* Prints the summary to stderr and returns the wrapper's exit status. */
int summary_print(const struct tally *tally, const struct request *request, struct outcome outcome);
