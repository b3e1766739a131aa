#include "state/operands.h"

THREAD_LOCAL const struct operands *operands_of_call;
