/* A library that shares its caller's runtime. It is optimized, so its last calls are jumps. */
#include "library.h"

#include "fake_cuda.h"

int library_work(void) {
    cudaDeviceSynchronize();
    int code = cudaGetLastError();  // here: library_work
    return code ? -code : 0;
}

int library_check(void) {
    return cudaGetLastError();  // here: library_check
}

void library_probe(void) {
    cudaFree(&(int){0});  // here: library_probe
}

int library_probe_and_clear(void) {
    cudaFree((void *)1);
    return cudaGetLastError();
}

int library_fail(void) { return cudaFree((void *)1); }
