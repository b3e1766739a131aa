/* Stream captures: what our own calls need in order never to break one, and which errors are echoes of a broken one. */
#pragma once

#include "core/call.h"

int captures_on_begin(struct call *call);
int captures_on_end(struct call *call);

/* Whether an error was reported while the captures that are, or were last, open went on. */
bool captures_saw_error(void);

/* Between these two no capture begins, and captures in global mode tolerate this thread's calls. A call on a stream
 * that is itself being captured would still break it. Give `captures_leave` what `captures_enter` returned. */
int captures_enter(void);
void captures_leave(int mode);
