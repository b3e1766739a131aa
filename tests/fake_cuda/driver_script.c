/* The fake driver: functions that return what a test tells them to, and the questions that explain such failures. */
#include <stdlib.h>

#include "api/array_abi.h"
#include "api/memory_abi.h"
#include "interpreter.h"

static _Thread_local int next_code;

void fake_will_return(int code) { next_code = code; }

int fake_scripted(void **result) {
    if (next_code == FAKE_MAKES_HANDLE) *result = malloc(1);
    return next_code == FAKE_MAKES_HANDLE ? 0 : next_code;
}

/* As a host function, it is called from inside the driver. */
void fake_call_back(void (*function)(void)) {
    function();
    next_code = 0;
}

int cuArray3DCreate_v2(void **array, const struct array_shape *shape) {
    *array = memcpy(malloc(sizeof *shape), shape, sizeof *shape);
    return 0;
}

int cuArray3DGetDescriptor_v2(struct array_shape *shape, void *array) {
    *shape = *(struct array_shape *)array;
    return 0;
}

int cuEventElapsedTime(float *milliseconds, struct event *start, struct event *end) {
    return start->place.stream && end->place.stream ? cuEventQuery(start) ?: cuEventQuery(end) : 400;
}

int cuMemGetAccess(uint64_t *access, const struct memory_location *location, const void *pointer) {
    *access = fake_can_access(location->id, pointer) ? ACCESS_READ_WRITE : ACCESS_NONE;
    return 0;
}

int cuModuleGetFunctionCount(unsigned *count, const struct fake_module *module) {
    *count = (unsigned)module->ptx.units[0]->function_count;
    return 0;
}

int cuModuleEnumerateFunctions(const struct fake_kernel **kernels, unsigned count, struct fake_module *module) {
    for (unsigned i = 0; i < count; i++)
        cuModuleGetFunction(&kernels[i], module, module->ptx.units[0]->functions[i]->name);
    return 0;
}

int cuOccupancyMaxPotentialClusterSize(int *blocks, const struct fake_kernel *kernel, const void *config) {
    *blocks = kernel->has_large_clusters ? 16 : 8;
    return 0;
}
