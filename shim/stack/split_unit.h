/* -gsplit-dwarf leaves a skeleton of each unit in the module, and the rest in a .dwo file or a package of those. */
#pragma once

#include "stack/debug_file.h"
#include "stack/debug_unit.h"

/* Finds the rest of `skeleton`, in a file that the caller closes. If it cannot, the file has a problem. Call it inside
 * lock_run. */
struct debug_file split_unit_find(const struct unit *skeleton, const char *module_path, struct unit *split);
