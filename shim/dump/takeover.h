/* The driver refuses to set an attribute of its dumps that a variable has set. So it is not shown a wrapper's
 * variables, and gets the same settings through its API, where the program can still change them. Never call these
 * under the lock.
 */
#pragma once

#include "core/call.h"

/* Call these before cuInit, and after it has succeeded. */
void takeover_prepare(void);
void takeover_begin(void);

/* The handlers of cuCoredumpGetAttributeGlobal and cuCoredumpSetAttributeGlobal, with or without a wrapper. */
int takeover_on_get(struct call *call);
int takeover_on_set(struct call *call);

/* From then on dumps have the contents and the place that they have without a wrapper. */
void takeover_note_wish(void);
bool takeover_program_wants_dumps(void);
