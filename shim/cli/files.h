/* The files that the request names for writing. */
#pragma once

#include "cli/verdict.h"

/* Exits unless each can be written without harm to another. Then empties those that the flags name, so that an old
 * file cannot pass for this run's; but a baseline stays until there is a new one. */
void files_prepare(const struct request *request);

/* Writes those of the wrapper's own flags. False, after a message, if one could not be written. */
bool files_write(const struct verdict *verdict);
