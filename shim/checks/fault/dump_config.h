/* Whether the driver writes a core dump at a fault, be it for a wrapper, the user or the program, and where to. */
#pragma once

#include <limits.h>
#include <stdatomic.h>

#include "util/base.h"

#define DRIVERS_DEFAULT_FILE "core_%t_%h_%p.nvcudmp"

/* Then a wait can succeed although a kernel has faulted, until the driver aborts the process. */
extern atomic_bool dump_config_is_on;

/* Call it when CUDA has started. */
void dump_config_note(void);

/* The program can switch dumps on too. Call this when a context has begun or its settings have changed, never under the
 * lock. */
void dump_config_note_context(void *handle);

/* Call it once the driver has taken a setting, for all contexts or for the current one. */
void dump_config_note_setting(int attribute, const void *value);

/* Whether a dump can also be one that the user asked for through the driver's pipe. */
bool dump_config_takes_requests(void);

/* Finds this process's dump, or where it should be. Returns null, or why it is not to be looked for there. */
const char *dump_config_find_dump(char path[PATH_MAX]);

/* Whether other processes write their dumps to the same file. */
bool dump_config_file_is_shared(void);

/* Whether it lies in a wrapper's folder, and so is for us to put away. */
bool dump_config_is_a_wrappers(void);

/* Takes back what a wrapper has set, if this process is to do without dumps. Call it when the process starts. */
void dump_config_undo_if_unwanted(void);
