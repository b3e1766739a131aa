/* The way that each driver function takes: through the checks that watch it, then through state/. */
#pragma once

#include "process/call.h"

/* Gives a new hook its handler, if it needs one. The first call starts the checks. */
void routes_attach(struct hook *hook);
