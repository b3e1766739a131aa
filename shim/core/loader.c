#include "core/loader.h"

#include <dlfcn.h>
#include <stdatomic.h>

static loader_dlsym_function *libc_dlsym(void) {
    static loader_dlsym_function *_Atomic function;
    if (!function) function = (loader_dlsym_function *)dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.2.5");
    return function;
}

void *loader_lookup(void *handle, const char *name) {
    void *volatile found = libc_dlsym()(handle, name); /* not a tail call: dlsym goes by its return address */
    return found;
}

void loader_clear_error(void) { loader_lookup(RTLD_DEFAULT, "dlsym"); }

void *loader_next_in_version(const char *name, const char *old_version, const char *version) {
    void *old = dlvsym(RTLD_NEXT, name, old_version);
    void *found = loader_lookup(RTLD_NEXT, name);
    return found == old ? dlvsym(RTLD_NEXT, name, version) : found;
}

loader_dlsym_function *loader_next_dlsym(void) {
    static loader_dlsym_function *_Atomic function;
    if (!function) function = (loader_dlsym_function *)loader_lookup(RTLD_NEXT, "dlsym");
    return function;
}

void *loader_open(const struct module *module) {
    return dlopen(module->name[0] ? module->name : NULL, RTLD_LAZY | RTLD_NOLOAD);
}

int loader_next_dlclose(void *handle) {
    typedef int dlclose_function(void *);
    static dlclose_function *_Atomic function;
    if (!function) function = (dlclose_function *)loader_lookup(RTLD_NEXT, "dlclose");
    return function(handle);
}

void loader_close(void *handle) {
    if (handle) loader_next_dlclose(handle);
}
