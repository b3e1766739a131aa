/* Writes to freed pieces. A pool gives their memory out again at once, and programs read it until then, so it can be
 * neither held nor filled. Where a kernel is given a pointer into one, those bytes are compared before and after. */
#pragma once

#include "checks/op.h"

/* Makes the launch. Never call it under the lock. */
int freed_pieces_on_launch(struct op *op);
