/* The handler through which CHECKS sees copies and memsets. Its variant is a transfer_form, with these flags. */
#pragma once

#include "process/call.h"

enum { COPY_FORM_MASK = 0x0f, COPY_IS_NODE = 0x10 };

int memory_copies_on_transfer(struct call *call);
