/* The way in through linking. The loader binds every reference that is named as a CUDA function to our export. This
 * binds each of a module's anew, to what it would have reached without us: a function's hook, a variable, or null. So
 * a call has nothing left to ask of the loader. */
#pragma once

#include "process/dynamic.h"

enum linking {
    LINKING_EARLY,   /* for an initial module, before the options can be read: functions are left as they are */
    LINKING_INITIAL, /* for a module that the process starts with */
    LINKING_LOADED,  /* for one from dlopen. It takes the loader's lock and clears dlerror */
};

/* It can be repeated. Never call it under the lock. */
void linking_bind(const struct dynamic *dynamic, enum linking occasion);
