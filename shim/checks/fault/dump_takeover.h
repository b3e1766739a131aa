/* The driver refuses to set an attribute of its dumps that a variable has set. So it is not shown a wrapper's
 * variables, and gets the same settings through its API, where the program can still change them. Never call these
 * under the lock.
 */
#pragma once

#include "checks/op.h"

/* Call these before cuInit, and after it has succeeded. */
void dump_takeover_prepare(void);
void dump_takeover_begin(void);

/* The handlers of cuCoredumpGetAttributeGlobal and cuCoredumpSetAttributeGlobal, with or without a wrapper. */
int dump_takeover_on_get(struct op *op);
int dump_takeover_on_set(struct op *op);

/* From then on dumps have the contents and the place that they have without a wrapper. */
void dump_takeover_note_wish(void);
bool dump_takeover_program_wants_dumps(void);
