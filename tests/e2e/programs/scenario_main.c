#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include "scenario.h"

static struct {
    const char *name;
    void (*run)(void);
} scenarios[512];
static size_t count;

void scenario_add(const char *name, void (*run)(void)) {
    scenarios[count].name = name;
    scenarios[count++].run = run;
}

void *from_driver(const char *symbol) {
    cudaFree(NULL);
    return dlsym(dlopen("libcuda.so.1", RTLD_NOW), symbol);
}

long given(const char *name) { return strtol(getenv(name) ?: "0", NULL, 10); }

int scenario_run(const char *name) {
    for (size_t i = 0; i < count; i++) {
        if (strcmp(scenarios[i].name, name) != 0) continue;
        scenarios[i].run();
        return 0;
    }
    fprintf(stderr, "no scenario named %s\n", name);
    return 2;
}

int main(int argc, char **argv) { return scenario_run(argc > 1 ? argv[1] : ""); }
