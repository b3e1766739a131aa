/* For scenarios that call the driver before the runtime has started, and so has made a context. */
#pragma once

#include <dlfcn.h>

// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define BARE(symbol) ((typeof(symbol) *)dlsym(dlopen("libcuda.so.1", RTLD_NOW), #symbol))
