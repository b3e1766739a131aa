/* Whether the dynamic loader will honour LD_PRELOAD for a program. It allocates nothing, so it is safe after vfork. */
#pragma once

#include <limits.h>

#include "util/base.h"

/* The file that execvp would run for this name: the name itself, or `found`. Null if there is none. `found` needs the
 * size that the first gives, which is seldom much: an exec can come from a signal handler's small stack. */
size_t preloadable_search_size(const char *name);
const char *preloadable_search(const char *name, char *found, size_t size);

/* False if an exec is sure to find no such file. */
bool preloadable_exists(const char *name, bool searches);

/* Why it will not, as in "it is linked statically". Null if it will, if that is not known, or if the file cannot run.
 */
const char *preloadable_obstacle(const char *path);
