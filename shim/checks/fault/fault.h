/* The `device-fault` finding. */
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
