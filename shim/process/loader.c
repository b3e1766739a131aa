#include "process/loader.h"

#include <dlfcn.h>
#include <stdatomic.h>

#include "arch/abi.h"
#include "process/lock_ranks.h"
#include "process/next.h"

static loader_dlsym_function *libc_dlsym(void) {
    static loader_dlsym_function *_Atomic function;
    if (!function) function = (loader_dlsym_function *)dlvsym(RTLD_NEXT, "dlsym", GLIBC_OLDEST);
    return function;
}

void *loader_lookup(void *handle, const char *name) {
    ASSERT_UNLOCKED("dlsym");
    void *volatile found = libc_dlsym()(handle, name); /* not a tail call: dlsym goes by its return address */
    return found;
}

void loader_clear_error(void) { loader_lookup(RTLD_DEFAULT, "dlsym"); }

loader_dlsym_function *loader_next_dlsym(void) {
    static loader_dlsym_function *_Atomic function;
    if (!function) function = (loader_dlsym_function *)loader_lookup(RTLD_NEXT, "dlsym");
    return function;
}

static _Atomic uintptr_t to_keep[16];

void loader_keep(uintptr_t address) {
    struct module module;
    if (!module_at(address, &module)) return;
    for (size_t i = 0; i < COUNT_OF(to_keep); i++) {
        uintptr_t known = 0;
        if (atomic_compare_exchange_strong(&to_keep[i], &known, module.start) || known == module.start) return;
    }
}

/* Keeping takes a dlopen. Here the loader's lock is about to be taken anyway, and dlerror to be cleared. */
int loader_close(void *handle) {
    static _Atomic size_t kept;
    ASSERT_UNLOCKED("dlopen or dlclose");
    for (size_t i = kept; i < COUNT_OF(to_keep) && to_keep[i]; kept = ++i) {
        struct module module;
        if (module_at(to_keep[i], &module) && module.name[0]) dlopen(module.name, RTLD_LAZY | RTLD_NOLOAD);
    }
    return NEXT(dlclose)(handle);
}
