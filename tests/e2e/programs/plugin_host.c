/* plugin_host SCENARIO PLUGIN...: loads each plug-in as Python loads an extension, runs the scenario in it, and
 * unloads it unless KEEP is set. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
    for (int i = 2; i < argc; i++) {
        void *plugin = dlopen(argv[i], RTLD_LAZY | RTLD_LOCAL);
        int (*run)(const char *) = plugin ? dlsym(plugin, "scenario_run") : NULL;
        if (!run) return fprintf(stderr, "%s\n", dlerror()), 2;
        run(argv[1]);
        if (!getenv("KEEP")) dlclose(plugin);
    }
    return 0;
}
