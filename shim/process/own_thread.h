/* A thread of ours in the program's process. */
#pragma once

#include "util/base.h"

/* It is detached, and gets none of the program's signals. False if it could not be started. */
bool own_thread_start(void *(*work)(void *), void *data);
