/* The fake driver: modules and libraries with PTX, and its linker. */
#include <elf.h>
#include <pthread.h>
#include <search.h>
#include <stdlib.h>

#include "interpreter.h"
#include "ptx/image.h"
#include "ptx/parse.h"

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static _Atomic int compiled, loaded;
static void *modules; /* a tree of those that are loaded */

/* As by the real driver, the handles of the last module that was unloaded are given out again. */
static struct fake_module *spare_module;
static struct fake_kernel *spare_kernel;

int fake_modules_compiled(void) { return compiled; }
int fake_modules_loaded(void) { return loaded; }

static int by_address(const void *left, const void *right) { return (left > right) - (left < right); }

static struct fake_module *new_module(void) {
    pthread_mutex_lock(&mutex);
    struct fake_module *module = spare_module ?: malloc(sizeof *module);
    spare_module = NULL;
    *module = (struct fake_module){0};
    tsearch(module, &modules, by_address);
    loaded++;
    pthread_mutex_unlock(&mutex);
    return module;
}

/* It waits for no work, and so keeps a module that queued work could still run. */
int cuModuleUnload(void *handle) {
    struct fake_module *module = handle;
    pthread_mutex_lock(&mutex);
    bool is_loaded = tdelete(module, &modules, by_address);
    loaded -= is_loaded;
    pthread_mutex_unlock(&mutex);
    if (!is_loaded || !gpu_is_idle()) return fake_state();
    if (module->last_variable) cuMemFree_v2(module->last_variable);
    pthread_mutex_lock(&mutex);
    spare_module = module;
    spare_kernel = module->last_kernel;
    pthread_mutex_unlock(&mutex);
    return fake_state();
}

const struct ptx_function *module_function(struct fake_module *module, const struct ptx_symbol *symbol) {
    return arena_map_get(&module->functions, symbol->spelling, strlen(symbol->spelling));
}

static size_t element_size(const struct ptx_variable *variable) {
    size_t size = 0;
    for (const char *dot = variable->type; !size && (dot = strchr(dot, '.')); dot++)
        size = ptx_type_size(dot + 1, strcspn(dot + 1, ". \t"));
    return size;
}

/* It reads a flat list of numbers, as nvcc writes it. A variable that names a symbol stays all zeroes. */
static void initialize(char *bytes, const struct ptx_variable *variable) {
    if (!bytes || !variable->is_initialized || variable->names_symbols) return;
    size_t size = element_size(variable);
    char *text = strchr(variable->rest, '=');
    for (size_t at = 0; size && size <= sizeof(uint64_t) && at < variable->size; at += size) {
        text += strspn(text, "={}, \t\r\n");
        bool is_float = strncasecmp(text, "0f", 2) == 0 || strncasecmp(text, "0d", 2) == 0;
        uint64_t value = is_float ? strtoull(text + 2, &text, 16) : strtoull(text, &text, 0);
        memcpy(bytes + at, &value, size);
    }
}

uint64_t module_address(struct fake_module *module, const struct ptx_variable *variable) {
    pthread_mutex_lock(&mutex);
    void *address = arena_map_get(&module->addresses, variable->spelling, strlen(variable->spelling));
    bool is_managed = strstr(variable->type, ".managed");
    if (!address &&
        (is_managed ? cuMemAllocManaged(&address, variable->size, 1) : cuMemAlloc_v2(&address, variable->size)) == 0) {
        initialize(bytes_of(address, variable->size, true), variable);
        arena_map_put(&module->arena, &module->addresses, variable->spelling, address);
        module->last_variable = address;
    }
    pthread_mutex_unlock(&mutex);
    return (uintptr_t)address;
}

static void read_image(struct bytes image, bool is_linked, void *data) {
    struct fake_module *module = data;
    static const unsigned targets[] = {90, 80, 75, 52};
    size_t known = module->ptx.unit_count;
    for (size_t i = 0; i < COUNT_OF(targets) && module->ptx.unit_count == known && !(is_linked && known); i++)
        image_read(&module->ptx, image, (struct image_choice){targets[i], targets[i]});
}

struct loading {
    struct fake_module *module;
    const void *image;
};

static void read_module(void *data) {
    const struct loading *loading = data;
    struct fake_module *module = loading->module;
    image_each(loading->image, read_image, module);
    for (size_t i = 0; i < module->ptx.unit_count; i++) {
        const struct ptx_unit *unit = module->ptx.units[i];
        module->target = (unsigned)strtoul(unit->target + strlen("sm_"), NULL, 10);
        for (size_t k = 0; k < unit->function_count; k++)
            arena_map_put(&module->arena, &module->functions, unit->functions[k]->spelling,
                          ptx_parse(&module->arena, &module->ptx, unit->functions[k]));
    }
}

/* What its linker makes is a cubin in name alone. */
static struct linked {
    unsigned char header[sizeof(Elf64_Ehdr)];
    const char *text;
} linked = {"\177ELF\2"};

int cuLibraryLoadData(void **library, const void *image, void *options, void *values, unsigned count, void *more,
                      void *more_values, unsigned more_count) {
    struct fake_module *module = *library = new_module();
    struct loading loading = {module, memcmp(image, linked.header, 5) == 0 && linked.text ? linked.text : image};
    return fake_state() ?: ptx_module_try(&module->ptx, &module->arena, read_module, &loading) ? 218 : 0;
}

/* As the real one, it waits for all work in the context. */
int cuModuleLoadDataEx(void **module, const void *image, unsigned count, const int *options, void **values) {
    bool is_twin = strstr(image, "cudacheck_module");
    const char *refusal = getenv("FAKE_REFUSES_TWINS");
    if (is_twin && refusal) return (int)strtol(refusal, NULL, 10);
    compiled += is_twin;
    return cuCtxSynchronize() ?: cuLibraryLoadData(module, image, NULL, NULL, 0, NULL, NULL, 0);
}

int cuModuleLoadData(void **module, const void *image) {
    *module = NULL;
    if (strstr(image, "cudacheck_scan")) return fake_state() ?: getenv("FAKE_REFUSES_PTX") ? 221 : 0;
    return cuModuleLoadDataEx(module, image, 0, NULL, NULL);
}

static char *error_log;

int cuLinkCreate_v2(unsigned count, void *options, void *values, void **state) {
    error_log = count && *(int *)options == JIT_ERROR_LOG ? *(char **)values : NULL;
    return *state = &linked, fake_state();
}

int cuLinkAddData_v2(void *state, int type, void *data, size_t size, const char *name, unsigned count, void *options,
                     void *values) {
    if (error_log && strstr(data, "mistake")) {
        strcpy(error_log, "ptxas application ptx input, line 4; error   : Unknown symbol 'mistake'\nptxas fatal");
        return 218;
    }
    linked.text = strndup(data, size);
    return 0;
}

int cuLinkComplete(void *state, void **cubin, size_t *size) {
    Elf64_Ehdr *header = *cubin = &linked;
    header->e_phoff = *size = sizeof linked.header;
    return 0;
}

int cuLinkDestroy(void *state) { return 0; }

/* A kernel without PTX does nothing. With FAKE_REFUSES_TWIN_LAUNCHES, no launch of a twin succeeds. */
static struct fake_kernel *new_kernel(struct fake_module *module, const char *name) {
    const struct ptx_symbol *symbol = ptx_module_kernel(&module->ptx, name);
    struct fake_kernel *kernel = module->last_kernel = spare_kernel ?: malloc(sizeof *kernel);
    spare_kernel = NULL;
    *kernel = (struct fake_kernel){strdup(name), .module = module,
                                   .function = symbol ? module_function(module, symbol) : NULL};
    if (symbol && strstr(symbol->unit->text, "cudacheck_module") && getenv("FAKE_REFUSES_TWIN_LAUNCHES"))
        kernel->refusal = 701;
    if (kernel->function) decode_kernel(kernel);
    arena_map_put(&module->arena, &module->kernels, kernel->symbol, kernel);
    return kernel;
}

int cuLibraryGetKernel(const struct fake_kernel **found, void *library, const char *name) {
    struct fake_module *module = library;
    pthread_mutex_lock(&mutex);
    *found = arena_map_get(&module->kernels, name, strlen(name)) ?: new_kernel(module, name);
    pthread_mutex_unlock(&mutex);
    return 0;
}

int cuModuleGetFunction(const struct fake_kernel **kernel, void *module, const char *name) {
    if (module) return fake_state() ?: cuLibraryGetKernel(kernel, module, name);
    *kernel = scanner_kernel(name);
    return fake_state();
}

int cuFuncGetModule(void **module, const struct fake_kernel *kernel) { return (*module = kernel->module) ? 0 : 400; }

int cuModuleGetGlobal_v2(uint64_t *address, size_t *size, void *handle, const char *name) {
    struct fake_module *module = handle;
    for (size_t i = 0; i < module->ptx.unit_count; i++) {
        const struct ptx_symbol *symbol = ptx_module_find(&module->ptx, module->ptx.units[i], name, strlen(name));
        if (!symbol || !symbol->variable) continue;
        *address = module_address(module, symbol->variable);
        if (size) *size = symbol->variable->size;
        return 0;
    }
    return 500;
}

int module_target(const struct fake_kernel *kernel) { return kernel->module ? (int)kernel->module->target : 90; }

bool module_parameter(const struct fake_kernel *kernel, size_t index, size_t *offset, size_t *size) {
    *offset = *size = 0;
    for (size_t i = 0; i <= index && i < kernel->function->parameter_count; i++) {
        *offset = rounded_up(*offset + *size, kernel->function->parameters[i]->alignment);
        *size = kernel->function->parameters[i]->size;
    }
    return index < kernel->function->parameter_count;
}

void **module_copy_arguments(const struct fake_kernel *kernel, void *const *arguments, void *const *extra) {
    if (!kernel || !kernel->function) return NULL;
    void **copy = calloc(kernel->function->parameter_count + 1, sizeof *copy);
    for (size_t i = 0, offset, size; module_parameter(kernel, i, &offset, &size); i++)
        copy[i] = memcpy(malloc(size), arguments ? arguments[i] : (char *)extra[1] + offset, size);
    return copy;
}

static int run_ptx(const uint64_t *words) {
    const struct fake_kernel *kernel = (const void *)words[0];
    return interpret(kernel, *(const struct launch_shape *)&words[2], (void *const *)words[1]);
}

void module_prepare(struct operation *operation, const struct fake_kernel *kernel, struct launch_shape shape,
                    void **arguments) {
    if (!kernel->function) return;
    operation->code = run_ptx;
    operation->words[0] = (uintptr_t)kernel;
    operation->words[1] = (uintptr_t)arguments;
    memcpy(&operation->words[2], &shape, sizeof shape);
}
