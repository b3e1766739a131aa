/* GPUs and other locations of memory that do not exist. */
#pragma once

#include "api/memory_abi.h"
#include "diagnose/failed_call.h"

/* Says so if the location of this name has no type, or is a GPU that is not there. */
bool explain_location(const struct failed_call *failed, const char *name, struct memory_location location,
                      struct explanation *explanation);
