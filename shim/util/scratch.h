/* Memory that lasts until the end of the current lock_run. It does not come from malloc, because a process can end
 * with _exit from a signal handler that interrupted malloc, and its summary is written then. The
 * wrapper has one thread and no lock_run, so there it lasts until it is rewound. */
#pragma once

#include <stdarg.h>

#include "util/base.h"

/* Zeroed memory, or null. */
void *scratch_alloc(size_t size);

/* These give an empty text if memory ran out. */
const char *scratch_printf(const char *format, ...) PRINTF_LIKE(1, 2);
const char *scratch_vprintf(const char *format, va_list args) PRINTF_LIKE(1, 0);

struct scratch_mark {
    size_t first_used, mapping_used;
    const void *mapping;
};

/* Rewinding frees all that was allocated since the mark. */
struct scratch_mark scratch_mark(void);
void scratch_rewind(struct scratch_mark mark);

static inline void scratch_reset(void) { scratch_rewind((struct scratch_mark){0}); }
