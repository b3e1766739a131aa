/* Reservations and mappings of virtual memory. */
#pragma once

#include "diagnose/failed_call.h"

/* Says so if the address of this name is only reserved, or is mapped but the current GPU has no access. */
bool explain_unusable_range(const struct failed_call *failed, const char *name, const struct pointer *pointer,
                            struct explanation *explanation);
