/* The functions that need more than a check of their result. */
#pragma once

#include "process/call.h"

/* Gives the hook its handler, if it has one, and what the handler needs to know of the function. */
void handlers_attach(struct hook *hook);
