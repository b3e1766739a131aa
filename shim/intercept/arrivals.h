/* Sees to each module as it is loaded, before its constructors run. */
#pragma once

#include <stdint.h>

/* For a library whose arrival could not be seen: one without the compiler's start-up code, or any in a program that is
 * built with -pg. It takes an address in the library, which must stay loaded meanwhile. Call it only where dlsym could
 * be called. */
void arrivals_catch_up(uintptr_t address);
