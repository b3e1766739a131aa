#include "state/kernels.h"

#include "process/budget.h"
#include "process/coverage.h"
#include "process/driver.h"
#include "process/lock.h"
#include "process/readable.h"
#include "process/thread_memory.h"
#include "stack/known_libraries.h"
#include "stack/names.h"
#include "state/extensions.h"
#include "state/modules.h"
#include "util/hash.h"
#include "util/map.h"

enum { RECENT = 256 };

static struct map by_name;
static struct map by_handle;
static struct map measured_handles; /* a set */
static uint64_t unloads;
static _Atomic uint64_t epoch = 1;
static THREAD_LOCAL void *own;

struct recent {
    void *handle;
    uint64_t epoch;
    struct kernel *kernel;
    bool is_measured;
};

struct lookup {
    void *handle;
    const char *symbol;
    struct parameter parameters[PARAMETERS_MAX];
    size_t parameter_count;
    bool has_all_parameters;
    struct kernel *kernel;
};

/* The runtime passes a CUkernel where a CUfunction is declared, and each has its own functions. */
static void ask_driver(struct lookup *lookup) {
    void *handle = lookup->handle;
    bool is_kernel = DRIVER(cuKernelGetName, &lookup->symbol, handle) == CODE_SUCCESS;
    if (!is_kernel && DRIVER(cuFuncGetName, &lookup->symbol, handle) != CODE_SUCCESS) return;
    for (size_t i = 0, offset = 0, size = 0; i < PARAMETERS_MAX; i++) {
        int code = is_kernel ? DRIVER(cuKernelGetParamInfo, handle, i, &offset, &size)
                             : DRIVER(cuFuncGetParamInfo, handle, i, &offset, &size);
        lookup->has_all_parameters = code == CODE_INVALID_VALUE;
        if (code != CODE_SUCCESS || offset + size > ARGUMENT_BYTES_MAX) return;
        lookup->parameters[lookup->parameter_count++] = (struct parameter){(uint16_t)offset, (uint16_t)size};
    }
}

static struct kernel *new_kernel(const struct lookup *lookup) {
    const char *symbol = lookup->symbol ? lookup->symbol : "";
    const char *signature = names_signature(symbol);
    size_t layout_size = lookup->parameter_count * sizeof *lookup->parameters;
    size_t size = sizeof(struct kernel) + layout_size + strlen(symbol) + 1 + strlen(signature) + 1;
    size_t in_front = extensions_size(RECORD_KERNEL);
    bool has_room = budget_take(BUDGET_KERNELS, MAP_BYTES_PER_KEY);
    char *start = has_room ? budget_alloc(BUDGET_KERNELS, in_front + size) : NULL;
    if (!start) {
        coverage_add_loss(1, "the memory for kernels is full", "the names and arguments of some launches");
        return NULL;
    }
    struct kernel *kernel = (struct kernel *)(start + in_front);
    char *names = mempcpy(kernel->parameters, lookup->parameters, layout_size);
    kernel->symbol = names;
    kernel->signature = memcpy(stpcpy(names, symbol) + 1, signature, strlen(signature) + 1);
    kernel->parameter_count = lookup->parameter_count;
    for (size_t i = 0; i < kernel->parameter_count; i++) {
        kernel->has_padding |= kernel->parameters[i].offset != kernel->argument_size;
        kernel->argument_size =
            max_u64(kernel->argument_size, kernel->parameters[i].offset + kernel->parameters[i].size);
    }
    kernel->has_more_parameters = !lookup->has_all_parameters;
    kernel->communicates = library_has_communication_kernel(names_function(signature));
    kernel->is_frameworks = library_has_kernel(names_function(signature));
    return kernel;
}

/* Triton's variants of a kernel share a name, but not their parameters. */
static void find_or_add(void *data) {
    struct lookup *lookup = data;
    uint64_t key = lookup->symbol ? hash_text(HASH_START, lookup->symbol) : (uintptr_t)lookup->handle;
    key = hash_bytes(key, lookup->parameters, lookup->parameter_count * sizeof *lookup->parameters);
    lookup->kernel = map_get(&by_name, key);
    if (!lookup->kernel && (lookup->kernel = new_kernel(lookup))) map_put(&by_name, key, lookup->kernel);
    if (lookup->kernel) map_put(&by_handle, (uintptr_t)lookup->handle, lookup->kernel);
}

COLD static struct kernel *look_up(void *handle) {
    lock_acquire();
    struct kernel *kernel = map_get(&by_handle, (uintptr_t)handle);
    lock_release();
    if (kernel || !readable(handle, sizeof(void *))) return kernel;
    struct lookup lookup = {.handle = handle};
    ask_driver(&lookup);
    if (!lookup.symbol && driver.cuFuncGetName) return NULL; /* it is no kernel, or its context has faulted */
    lock_run(find_or_add, &lookup);
    return lookup.kernel;
}

static struct recent *slot_of(struct recent *recent, void *handle) {
    return recent + hash_mix(0, (uintptr_t)handle) % RECENT;
}

struct kernel *kernels_get(void *handle) {
    struct recent *recent = thread_memory(&own, RECENT * sizeof *recent, NULL);
    if (!recent) return look_up(handle);
    recent = slot_of(recent, handle);
    uint64_t now = epoch;
    if (recent->handle != handle || recent->epoch != now || !recent->kernel) {
        *recent = (struct recent){handle, now, look_up(handle), false};
    }
    return recent->kernel;
}

const char *kernels_symbol(void *handle) {
    struct lookup lookup = {.handle = handle};
    ask_driver(&lookup);
    return lookup.symbol;
}

void *kernels_function(void *handle) {
    const char *name;
    if (!readable(handle, sizeof(void *))) return NULL;
    if (DRIVER(cuKernelGetName, &name, handle) != CODE_SUCCESS) return handle;
    return DRIVER(cuKernelGetFunction, &handle, handle) == CODE_SUCCESS ? handle : NULL;
}

uint64_t kernels_blocks_at_once(void *function, const struct launch_shape *shape, uint64_t extra) {
    int blocks = 0;
    DRIVER(cuOccupancyMaxActiveBlocksPerMultiprocessor, &blocks, function, (int)extent_volume(shape->block),
           shape->shared_bytes + extra);
    return (uint64_t)blocks;
}

int kernels_function_attribute(void *function, enum kernel_attribute attribute) {
    int value = -1;
    return function && DRIVER(cuFuncGetAttribute, &value, attribute, function) == CODE_SUCCESS ? value : -1;
}

int kernels_attribute(void *handle, enum kernel_attribute attribute) {
    return kernels_function_attribute(kernels_function(handle), attribute);
}

COLD void kernels_measure(struct kernel *kernel, void *handle) {
    void *function = kernels_function(handle); /* as a graph's node names it */
    if (kernels_function_attribute(function, KERNEL_STATIC_SHARED) ||
        kernels_function_attribute(function, KERNEL_LOCAL)) {
        kernel->memory = KERNEL_MEMORY_OF_ITS_OWN;
    } else {
        atomic_compare_exchange_strong(&kernel->memory, &(enum kernel_memory){KERNEL_MEMORY_UNKNOWN},
                                       KERNEL_MEMORY_GLOBAL);
    }
    if (function) kernel->has_ptx = modules_have_ptx(handle, function);
    const struct module_code *code = function && kernel->has_ptx ? modules_find(handle, function) : NULL;
    struct image_choice choice = code ? modules_choice(function) : (struct image_choice){0};
    lock_acquire();
    kernel->source = (struct kernel_source){code ? code->in_place : NULL, choice, unloads};
    map_put(&measured_handles, (uintptr_t)handle, kernel);
    if (function) map_put(&measured_handles, (uintptr_t)function, kernel);
    lock_release();
}

const struct kernel_source *kernel_source(const struct kernel *kernel) {
    return kernel->source.image && kernel->source.unloads == unloads ? &kernel->source : NULL;
}

COLD static bool look_up_measured(void *handle) {
    lock_acquire();
    bool is_measured = map_get(&measured_handles, (uintptr_t)handle);
    lock_release();
    return is_measured;
}

bool kernels_is_measured(void *handle) {
    struct recent *recent = own ? slot_of(own, handle) : NULL;
    if (UNLIKELY(!recent || recent->handle != handle)) return look_up_measured(handle);
    if (UNLIKELY(!recent->is_measured)) recent->is_measured = look_up_measured(handle);
    return recent->is_measured;
}

void kernels_forget_handles(void) {
    lock_acquire();
    map_clear(&by_handle);
    map_clear(&measured_handles);
    unloads++;
    epoch++;
    lock_release();
}

void kernels_add_alias(void *handle, struct kernel *kernel) {
    lock_acquire();
    if (map_get(&by_handle, (uintptr_t)handle) != kernel) epoch++;
    map_put(&by_handle, (uintptr_t)handle, kernel);
    lock_release();
}

NOINLINE static size_t copy_buffer(const struct kernel *kernel, void *const *extra, char *out) {
    const void *buffer = NULL;
    size_t size = 0;
    for (; (uintptr_t)extra[0] != EXTRA_END; extra += 2) {
        if ((uintptr_t)extra[0] == EXTRA_BUFFER) buffer = extra[1];
        if ((uintptr_t)extra[0] == EXTRA_BUFFER_SIZE) size = *(const size_t *)extra[1];
    }
    if (!buffer || size < kernel->argument_size) return 0;
    memcpy(out, buffer, kernel->argument_size);
    return kernel->argument_size;
}

/* The usual sizes take no call. */
static void copy_argument(char *to, const void *from, size_t size) {
    if (size == sizeof(uint64_t)) {
        memcpy(to, from, sizeof(uint64_t));
    } else if (size == sizeof(uint32_t)) {
        memcpy(to, from, sizeof(uint32_t));
    } else {
        memcpy(to, from, size);
    }
}

size_t kernel_copy_arguments(const struct kernel *kernel, void *const *arguments, void *const *extra, char *out) {
    if (!kernel || !kernel->argument_size) return 0;
    if (!arguments) return extra ? copy_buffer(kernel, extra, out) : 0;
    if (kernel->has_padding) memset(out, 0, kernel->argument_size);
    for (size_t i = 0; i < kernel->parameter_count; i++) {
        if (!arguments[i]) return 0;
        copy_argument(out + kernel->parameters[i].offset, arguments[i], kernel->parameters[i].size);
    }
    return kernel->argument_size;
}

void kernel_parameter_types(const struct kernel *kernel, const char *types[PARAMETERS_MAX]) {
    if (names_parameters(kernel->signature, types, PARAMETERS_MAX) == kernel->parameter_count) return;
    for (size_t i = 0; i < kernel->parameter_count; i++) types[i] = NULL;
}
