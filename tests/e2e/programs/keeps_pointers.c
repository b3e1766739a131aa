/* A plug-in that keeps driver functions in global variables of the same names. */
#include <dlfcn.h>
#include <stdio.h>

int (*cuInit)(unsigned flags);
int (*cuMemFree_v2)(void *pointer);

int scenario_run(const char *name) {
    void *driver = dlopen("libcuda.so.1", RTLD_NOW);
    cuInit = dlsym(driver, "cuInit");
    cuMemFree_v2 = dlsym(driver, "cuMemFree_v2");
    cuInit(0);
    return printf("%d\n", cuMemFree_v2(driver));  // here: kept_pointer
}
