/* plugin_host SCENARIO PLUGIN...: loads each plug-in as Python loads an extension, runs the scenario in it, and
 * unloads it unless KEEP is set. With MOVE set, each comes back at another address. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

int main(int argc, char **argv) {
    for (int i = 2; i < argc; i++) {
        void *plugin = dlopen(argv[i], RTLD_LAZY | RTLD_LOCAL);
        int (*run)(const char *) = plugin ? dlsym(plugin, "scenario_run") : NULL;
        if (!run) return fprintf(stderr, "%s\n", dlerror()), 2;
        run(argv[1]);
        Dl_info runtime;
        dladdr(dlsym(plugin, "cudaFree"), &runtime);
        if (!getenv("KEEP")) dlclose(plugin);
        if (getenv("MOVE")) (void)mmap(runtime.dli_fbase, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    }
    return 0;
}
