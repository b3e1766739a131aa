/* The `device-fault` finding. A fault ruins its context, and every later call returns it again. */
#pragma once

#include "coredump/dump.h"
#include "process/call.h"

/* Reports the fault that a sticky code stands for, unless that has been done, and returns whether it did. `call` is
 * the one that met the code. It is null where we did ourselves, and `occasion` then says when, as in "at exit". */
bool fault_report(const struct call *call, const char *occasion, int code);

/* The same when the driver aborts after a dump. `text` is what it calls the dump's code. Call it inside lock_run. */
void fault_report_dump(const struct dump *dump, const char *text);

/* Whether a call has met a fault, and waits for its dump. */
bool fault_is_held(void);

/* Whether a fault was reported and no kernel has run in a new context since. */
bool fault_is_standing(void);

/* Call it when a context may have been destroyed. */
void fault_note_reset(void);
