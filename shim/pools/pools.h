/* The frameworks whose pools we see into. Each has a file here. */
#pragma once

#include "process/module.h"

/* Call it for each library, before its constructors run. */
void pools_receive(const struct module *library);
