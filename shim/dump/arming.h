/* Whether the driver writes a core dump at a fault, be it for a wrapper or for the user, and where to. */
#pragma once

#include <limits.h>
#include <stdatomic.h>

#include "core/base.h"

/* Then a wait can succeed although a kernel has faulted, until the driver aborts the process. */
extern atomic_bool arming_is_on;

/* Call it when CUDA has started. */
void arming_note(void);

/* Finds this process's dump, or where it should be. Returns null, or why it is not to be looked for there. */
const char *arming_find_dump(char path[PATH_MAX]);

/* Whether other processes write their dumps to the same file. */
bool arming_file_is_shared(void);

/* Whether it lies in a wrapper's folder, and so is for us to put away. */
bool arming_is_a_wrappers(void);

/* Takes back what a wrapper has set, if this process is to do without dumps. Call it when the process starts. */
void arming_undo_if_unwanted(void);
