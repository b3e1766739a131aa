/* The fake driver: the settings of its core dumps. A variable forbids the global call to change what it has set. A
 * context is switched on as it begins, and all else is taken from the global settings when a dump is written. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "api/dump_abi.h"
#include "fake_gpu.h"

enum { LIGHT = 47, SKIPS_GLOBAL_MEMORY = 2 };

static bool is_on, takes_requests, is_fixed[DUMP_ATTRIBUTES];
static _Atomic bool is_on_for[2], flags_ask[2];
static int generation;
static char path[DUMP_PATH_BYTES];

static const char *read_variable(const char *name, int attribute) {
    const char *value = getenv(name);
    is_fixed[attribute] = value;
    return value ?: "";
}

void dumps_read_variables(void) {
    is_on = strcmp(read_variable("CUDA_ENABLE_COREDUMP_ON_EXCEPTION", DUMP_IS_ON), "1") == 0;
    snprintf(path, sizeof path, "%s", read_variable("CUDA_COREDUMP_FILE", DUMP_PATH));
    if (strstr(read_variable("CUDA_COREDUMP_GENERATION_FLAGS", DUMP_GENERATION), "skip_global_memory"))
        generation = SKIPS_GLOBAL_MEMORY;
    is_fixed[DUMP_IS_LIGHT] = is_fixed[DUMP_GENERATION];
}

void dumps_begin_context(int device) { is_on_for[device] = is_on || flags_ask[device]; }

bool dumps_are_on(void) { return is_on_for[device_of(current_context())]; }

const char *dumps_path(void) { return *path ? path : "core_%t_%h_%p.nvcudmp"; }

int fake_dump_generation(void) { return generation; }

int cuCoredumpGetAttributeGlobal(int attribute, void *value, size_t *size) {
    if (attribute == DUMP_IS_ON) *(bool *)value = is_on;
    if (attribute == DUMP_ABORTS) *(bool *)value = !(generation & GENERATION_SKIPS_ABORT);
    if (attribute == DUMP_IS_LIGHT) *(bool *)value = (generation & LIGHT) == LIGHT;
    if (attribute == DUMP_TAKES_REQUESTS) *(bool *)value = takes_requests;
    if (attribute == DUMP_PATH) snprintf(value, *size, "%s", path);
    if (attribute == DUMP_GENERATION) *(int *)value = generation;
    return 0;
}

static void set_bits(int bits, bool are_set) { generation = are_set ? generation | bits : generation & ~bits; }

int cuCoredumpSetAttributeGlobal(int attribute, void *value, size_t *size) {
    if (attribute < 1 || attribute >= DUMP_ATTRIBUTES || is_fixed[attribute]) return 1;
    if (attribute == DUMP_IS_ON) is_on = *(bool *)value;
    if (attribute == DUMP_ABORTS) set_bits(GENERATION_SKIPS_ABORT, !*(bool *)value);
    if (attribute == DUMP_IS_LIGHT) set_bits(LIGHT, *(bool *)value);
    if (attribute == DUMP_TAKES_REQUESTS) takes_requests = *(bool *)value;
    if (attribute == DUMP_PATH) snprintf(path, sizeof path, "%s", (char *)value);
    if (attribute == DUMP_GENERATION) generation = *(int *)value;
    return 0;
}

int cuCoredumpGetAttribute(int attribute, void *value, size_t *size) {
    if (attribute != DUMP_IS_ON) return cuCoredumpGetAttributeGlobal(attribute, value, size);
    *(bool *)value = dumps_are_on();
    return 0;
}

int cuCoredumpSetAttribute(int attribute, void *value, size_t *size) {
    if (attribute == DUMP_IS_ON) is_on_for[device_of(current_context())] = *(bool *)value;
    return 0;
}

int cuDevicePrimaryCtxSetFlags_v2(int device, unsigned flags) {
    flags_ask[device] = flags & CONTEXT_DUMPS;
    return 0;
}
