/* A mistake that the runtime refuses by itself, so that the driver layer cannot see it. A program, or a plug-in. */
#include <stdio.h>

#include "fake_cuda.h"

int scenario_run(const char *name) {
    int code = cudaMemcpy(&name, &name, 1, 17);  // here: real_runtime
    printf("%d %d\n", code, cudaGetLastError());
    return 0;
}

int main(void) { return scenario_run(""); }
