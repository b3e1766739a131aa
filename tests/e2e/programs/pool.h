/* A caching allocator. It declares its pieces through cudacheck.h, or has the symbols of a framework's. */
#pragma once

#include "stores.h"

char *pool_get(size_t size, void *stream);
void pool_put(char *piece);

/* What the pool's statistics say is in use now, and was at most. */
void pool_usage(long *current, long *peak);
