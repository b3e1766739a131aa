/* Whether the bytes that a kernel touches can depend on what it reads. If not, its arguments and its shape fix them. */
#pragma once

#include "ptx/ir.h"

bool steering_follows_data(struct ptx_function *kernel);
