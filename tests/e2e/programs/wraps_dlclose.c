/* A later preload. It does what another thread can do before cudacheck has learned of a dlclose: it loads PLUGIN again,
 * with its runtime at another address, and runs it. */
#include <dlfcn.h>
#include <stdlib.h>
#include <sys/mman.h>

int dlclose(void *handle) {
    typeof(dlclose) *real = dlsym(RTLD_NEXT, "dlclose");
    if (!dlsym(handle, "scenario_run")) return real(handle);
    Dl_info runtime;
    dladdr(dlvsym(handle, "cudaFree", "libcudart.so.13"), &runtime);
    int result = real(handle);
    if (dlopen(getenv("PLUGIN"), RTLD_LAZY | RTLD_NOLOAD)) return real(handle); /* it has other users */
    (void)mmap(runtime.dli_fbase, 1 << 14, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    int (*run)(const char *) = dlsym(dlopen(getenv("PLUGIN"), RTLD_LAZY), "scenario_run");
    run("bad_free");
    return result;
}
