/* The dynamic loader's own functions, behind our dlsym. Never call these under the lock. */
#pragma once

#include "process/module.h"

typedef void *loader_dlsym_function(void *handle, const char *name);

/* The dlsym that the program would have called without us: another preload's, or the C library's. It allocates
 * nothing and calls no function that another preload could wrap, since allocators and sanitizers call dlsym while
 * they start. */
loader_dlsym_function *loader_next_dlsym(void);

/* The C library's dlsym, called from cudacheck: RTLD_NEXT means "after cudacheck". */
void *loader_lookup(void *handle, const char *name);

/* Keeps our failed lookups from the program's dlerror, by one that succeeds. dlerror itself would allocate its message,
 * and an allocator's preload that then calls dlsym frees the error under it. */
void loader_clear_error(void);

/* Keeps the module that holds this address loaded for good. It does not call the loader, so it is safe anywhere. */
void loader_keep(uintptr_t address);

/* The dlclose that the program would have called without us. */
int loader_close(void *handle);
