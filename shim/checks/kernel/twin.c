#include "checks/kernel/twin.h"

#include <stdlib.h>

#include "checks/kernel/compile_notice.h"
#include "checks/kernel/variables.h"
#include "process/driver.h"
#include "process/lock.h"
#include "state/extensions.h"
#include "state/own_calls.h"
#include "util/map.h"

enum { LONG_TEXT_BYTES = 512 << 10 };

const char TWIN_NO_MEMORY[] = "the GPU had no memory for the checks";
static const char TOO_NEW[] = "its PTX is newer than the driver; update the driver, or build with an older toolkit";
static const char REFUSED[] = "the driver refused to compile it with the checks";
static const char LOST_VARIABLE[] = "the driver does not give the address of a variable that it uses";
static const char TOO_LARGE[] = "with the checks it would need more registers or shared memory";

static const enum kernel_attribute settings[SETTINGS_COUNT] = {
    KERNEL_DYNAMIC_SHARED_MAX, KERNEL_CARVEOUT,  KERNEL_LARGE_CLUSTERS, KERNEL_CLUSTER_X,
    KERNEL_CLUSTER_Y,          KERNEL_CLUSTER_Z, KERNEL_CLUSTER_POLICY};

static struct map by_number;
static _Atomic uint64_t settings_version = 1;

static struct extension has_twin = {.of = RECORD_KERNEL, .size = sizeof(bool)};

struct retired {
    struct retired *next;
    void *module;
};

static struct extension retired_modules = {.of = RECORD_CONTEXT, .size = sizeof(struct retired *)};

void twin_start(void) {
    extension_reserve(&has_twin);
    extension_reserve(&retired_modules);
}

bool twin_exists_for(const struct kernel *kernel) { return kernel && *(const bool *)extension_of(kernel, &has_twin); }

struct twin *twin_numbered(uint32_t number) {
    return map_get(&by_number, number);
}

void twin_note_settings(void) { settings_version++; }

void twin_follow_settings(struct twin *twin, void *original) {
    uint64_t version = settings_version;
    if (LIKELY(twin->settings_version == version) || !twin->module) return;
    for (size_t i = 0; i < SETTINGS_COUNT; i++) {
        int value = kernels_function_attribute(original, settings[i]);
        bool is_ours = settings[i] == KERNEL_DYNAMIC_SHARED_MAX && room_is_needed(&twin->rewritten.room);
        if (value != twin->settings[i] && !is_ours) DRIVER(cuFuncSetAttribute, twin->function, settings[i], value);
        twin->settings[i] = value;
    }
    twin->settings_version = version;
}

/* The compiler's time grows faster than the text, and its first level takes less than half of it. Another level than
 * the original's could round floats in another way. */
static int compile(struct twin *twin, const char *text) {
    int options[2];
    void *values[2];
    unsigned count = 0;
    if (twin->rewritten.is_unoptimized || (strlen(text) > LONG_TEXT_BYTES && !twin->rewritten.may_fuse)) {
        options[count] = JIT_OPTIMIZATION;
        values[count++] = (void *)(uintptr_t)!twin->rewritten.is_unoptimized;
    }
    if (twin->rewritten.bypasses_cache) {
        options[count] = JIT_CACHE_MODE;
        values[count++] = (void *)JIT_CACHE_BYPASS;
    }
    double start = compile_notice_show(twin->kernel, strlen(text));
    int code = DRIVER(cuModuleLoadDataEx, &twin->module, text, count, options, values);
    compile_notice_end(twin->kernel, start, code == CODE_SUCCESS);
    if (code != CODE_SUCCESS) twin->module = NULL;
    return code ? code : DRIVER(cuModuleGetFunction, &twin->function, twin->module, twin->kernel->symbol);
}

static const char *fill_module_block(struct twin *twin, const struct twin_request *request,
                                     struct module_block *block) {
    struct device *device = device_of(request->context);
    const struct rewritten *rewritten = &twin->rewritten;
    void *module;
    size_t size;
    *block = (struct module_block){device->mailbox_address, device->claims, .twin = twin->number};
    if (DRIVER(cuFuncGetModule, &module, request->original)) return LOST_VARIABLE;
    for (size_t i = 0; i < rewritten->variable_count; i++) {
        struct named_size *variable = &rewritten->variables[i];
        if (DRIVER(cuModuleGetGlobal_v2, &block->variables[i], &size, module, variable->name) ||
            (variable->size && size != variable->size))
            return LOST_VARIABLE;
        variable->address = block->variables[i];
        variables_add(request->code, block->variables[i], size, variable->name);
    }
    uint64_t address;
    bool is_written = !DRIVER(cuModuleGetGlobal_v2, &address, &size, twin->module, MODULE_BLOCK) &&
                      !device_write_now(device, address, block, size);
    return is_written ? NULL : REFUSED;
}

static bool fits_as_original(struct twin *twin, const struct twin_request *request) {
    twin->registers = kernels_function_attribute(twin->function, KERNEL_REGISTERS);
    twin->static_shared = kernels_function_attribute(twin->function, KERNEL_STATIC_SHARED);
    bool has_room = room_is_needed(&twin->rewritten.room);
    if (has_room)
        DRIVER(cuFuncSetAttribute, twin->function, KERNEL_DYNAMIC_SHARED_MAX,
               (int)device_of(request->context)->shared_max - twin->static_shared);
    for (size_t i = 0; i < SETTINGS_COUNT; i++)
        twin->settings[i] = kernels_function_attribute(twin->function, settings[i]);
    return twin->registers <= (int)twin->rewritten.registers_max &&
           (has_room || twin->static_shared <= kernels_function_attribute(request->original, KERNEL_STATIC_SHARED));
}

/* A kernel in which the analysis has left nothing to test is its own twin, and ignores the further argument. */
static const char *load(struct twin *twin, const struct twin_request *request, const char *text) {
    if (twin->rewritten.is_unchanged) {
        twin->function = request->original;
        return device_open(request->context) ? REFUSED : NULL;
    }
    int code = device_set_up(request->context, twin->rewritten.uses_heap);
    if (!code && twin->rewritten.checks & REWRITE_FOOTPRINT) code = footprint_set_up(request->context);
    if (!code) code = compile(twin, text);
    if (code) return code == CODE_PTX_TOO_NEW ? TOO_NEW : code == CODE_OUT_OF_MEMORY ? TWIN_NO_MEMORY : REFUSED;
    if (!fits_as_original(twin, request)) return TOO_LARGE;
    struct module_block *block = malloc(sizeof *block + twin->rewritten.variable_count * sizeof *block->variables);
    const char *failure = block ? fill_module_block(twin, request, block) : ARENA_NO_MEMORY;
    free(block);
    return failure;
}

const char *twin_make(const struct twin_request *request, struct twin **made) {
    static uint32_t last_number;
    struct twin *twin = calloc(1, sizeof *twin);
    if (!twin) return ARENA_NO_MEMORY;
    twin->number = ++last_number;
    twin->kernel = request->kernel;
    char *text;
    const char *failure = rewrite_kernel(request->rewrite, &twin->rewritten, &text);
    if (!failure) {
        struct own_calls calls;
        failure = own_calls_enter(&calls, request->context) ? load(twin, request, text) : REFUSED;
        own_calls_leave(&calls);
    }
    free(text);
    lock_acquire();
    if (!failure && !map_put(&by_number, twin->number, twin)) failure = ARENA_NO_MEMORY;
    if (!failure) *(bool *)extension_of(request->kernel, &has_twin) = true;
    lock_release();
    if (failure) twin_retire_module(twin, request->context);
    twin_unload_retired(request->context);
    if (failure) twin_free(twin);
    *made = failure ? NULL : twin;
    return failure;
}

void twin_retire_module(const struct twin *twin, const struct context *context) {
    struct retired **first = extension_of(context, &retired_modules);
    struct retired *retired = twin->module ? malloc(sizeof *retired) : NULL;
    if (!retired) return;
    *retired = (struct retired){*first, twin->module};
    *first = retired;
}

static void drop_retired(const struct context *context, bool unloads) {
    struct retired **first = extension_of(context, &retired_modules);
    for (struct retired *retired; (retired = *first); free(retired)) {
        *first = retired->next;
        if (unloads) DRIVER(cuModuleUnload, retired->module);
    }
}

void twin_unload_retired(const struct context *context) {
    struct own_calls calls;
    if (own_calls_enter(&calls, context)) drop_retired(context, true);
    own_calls_leave(&calls);
}

void twin_end_with(const struct context *context) { drop_retired(context, false); }

void twin_free(struct twin *twin) {
    lock_acquire();
    map_take(&by_number, twin->number);
    lock_release();
    arena_free(&twin->rewritten.arena);
    free(twin);
}
