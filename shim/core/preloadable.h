/* Whether the dynamic loader will honour LD_PRELOAD for a program. It allocates nothing, so it is safe after vfork. */
#pragma once

#include <limits.h>

#include "core/base.h"

/* The file that execvp would run for this name: the name itself, or `found`. Null if there is none. */
const char *preloadable_search(const char *name, char found[PATH_MAX]);

/* Why it will not, as in "it is linked statically". Null if it will, if that is not known, or if the file cannot run.
 */
const char *preloadable_obstacle(const char *path);
