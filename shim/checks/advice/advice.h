/* The `advice` finding. */
#pragma once

#include "diagnose/transfer.h"

enum copy_end { END_DEVICE, END_PAGEABLE, END_PINNED, END_OTHER };

/* Call it after the driver has accepted an asynchronous copy, outside any capture. */
void advice_check_copy(const struct call *call, const struct transfer *transfer, enum copy_end dst, enum copy_end src);
