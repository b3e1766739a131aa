/* The functions that need more than a check of their result. */
#pragma once

#include "core/call.h"

/* Null for most. */
call_handler *handlers_find(const struct api_function *function);
