/* Memory that lasts until the end of the current lock_run. It does not come from malloc, because a process can end
 * with _exit from a signal handler that interrupted malloc, and its summary is written then. The
 * wrapper has one thread and no lock_run, so there it lasts. */
#pragma once

#include <stdarg.h>

#include "core/base.h"

/* Zeroed memory, or null. */
void *scratch_alloc(size_t size);

/* These give an empty text if memory ran out. */
const char *scratch_printf(const char *format, ...) PRINTF_LIKE(1, 2);
const char *scratch_vprintf(const char *format, va_list args) PRINTF_LIKE(1, 0);

void scratch_reset(void);
