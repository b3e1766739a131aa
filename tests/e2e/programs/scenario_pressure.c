/* A request for EXCESS bytes more than are free, beside allocations to which the checks have added. */
#include "pool.h"

SCENARIO(asks_for_too_much) {
    cudaFree(NULL);
    for (int i = 0; i < given("BLOCKS"); i++) new_block(512);
    for (int i = 0; i < given("PIECES"); i++) pool_get(512, NULL);
    size_t available, total;
    DRIVER(cuMemGetInfo_v2)(&available, &total);
    SEE(cudaMalloc(&(void *){NULL}, available + given("EXCESS")));
}
