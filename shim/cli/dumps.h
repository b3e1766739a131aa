/* --blame=dump: switches on the driver's core dumps for the whole process tree. */
#pragma once

#include "cli/flags.h"

/* `records` is what environment_prepare returned. Returns the folder of the dumps, which is removed at exit, or null if
 * they go elsewhere or nowhere. Exits if it cannot. */
const char *dumps_arm(const struct request *request, const char *records);
