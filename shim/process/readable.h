/* Guards the few places where an argument is followed before the driver has accepted it. */
#pragma once

#include "util/base.h"

/* Whether `size` bytes, at least 8 and at most a page, can be read. It makes system calls. */
bool readable(const void *address, size_t size);
