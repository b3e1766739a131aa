/* Uses the names of CUDA functions for variables and for weak references. */
#include <stdio.h>

int (*cuInit)(unsigned flags);
long cuDeviceGet = 7;
extern int cuMemFree_v2(void *pointer) __attribute__((weak));
extern int cudaFree(void *pointer) __attribute__((weak));
static int (*volatile in_data)(void *pointer) = cuMemFree_v2;

static int state(void) {
    return (cuDeviceGet == 7) * 10000 + !cuInit * 1000 + !cuMemFree_v2 * 100 + !in_data * 10 + !cudaFree;
}

static int at_start;

__attribute__((constructor)) static void look(void) { at_start = state(); }

int scenario_run(const char *name) {
    printf("%d %d\n", at_start, state());
    if (cuDeviceGet == 7) cuDeviceGet++;
    return cuMemFree_v2 && cuMemFree_v2(&at_start);  // here: weak_free
}
