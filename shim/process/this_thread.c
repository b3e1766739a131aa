#include "process/this_thread.h"

THREAD_LOCAL struct this_thread this_thread = {.stack_limit = UINTPTR_MAX};
