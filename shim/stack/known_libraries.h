/* The libraries of libraries.def, by the names of their files, packages and functions. A null name matches none. */
#pragma once

#include "util/base.h"

enum library {
#define LIBRARY(id, ...) LIBRARY_ID_##id,
#include "stack/libraries.def"
#undef LIBRARY
    LIBRARY_COUNT
};

enum library_trait {
    LIBRARY_POOL = 1,
    LIBRARY_FRAMEWORK = 2,
    LIBRARY_NVIDIA = 4,
    LIBRARY_TRANSPORT = 8,
    LIBRARY_TRIMMED = 16,       /* its frames are cut off a stack, so finding ids depend on this one */
    LIBRARY_HIDES_RUNTIME = 32, /* no row has it; see libraries.h */
    LIBRARY_WRITES_UNSEEN = 64, /* it can write to device memory without a call that we see */
    LIBRARY_ASKS_FIRST = 128,   /* the same, once it has asked CUDA about that memory */
    LIBRARY_VENDOR = LIBRARY_NVIDIA | LIBRARY_TRANSPORT, /* the program does not see its allocations */
    LIBRARY_KNOWN = LIBRARY_POOL | LIBRARY_FRAMEWORK | LIBRARY_VENDOR,
};

/* The variables that switch a framework's pool off. */
#define PYTORCH_UNCACHED "PYTORCH_NO_CUDA_MEMORY_CACHING"
#define JAX_ALLOCATOR "XLA_PYTHON_CLIENT_ALLOCATOR"
#define JAX_UNPOOLED "cuda_async"

/* For the path of a module. */
bool library_is(enum library library, const char *path);
unsigned library_traits(const char *path);

/* The same by its file's name alone. */
bool library_file_is(enum library library, const char *path);
unsigned library_file_traits(const char *path);

bool library_has_package(const char *package);
bool library_has_pool(const char *function);
bool library_has_communication_kernel(const char *function);
bool library_has_kernel(const char *function);
bool library_makes_segments(const char *function);
