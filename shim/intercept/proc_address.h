/* The way in through cuGetProcAddress, which the runtime and cudaGetDriverEntryPoint use too. */
#pragma once

#include "process/call.h"

int proc_address_on_get(struct call *call);
