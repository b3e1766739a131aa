/* The way in through cuGetProcAddress, which the runtime and cudaGetDriverEntryPoint use too. */
#pragma once

#include "core/call.h"

int proc_address_on_get(struct call *call);
