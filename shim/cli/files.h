/* The files that the request names for writing. */
#pragma once

#include "cli/verdict.h"

/* Exits unless each can be written without harm to another. Then empties those that the flags name, so that an old
 * file cannot pass for this run's; but a baseline stays until there is a new one. */
void files_prepare(const struct request *request);

/* Writes those of the wrapper's own flags. If one cannot be written, that becomes the verdict, in the others too. */
void files_write(struct verdict *verdict);
