#include "checks/memory/pools.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "process/coverage.h"
#include "process/loader.h"
#include "process/settings.h"
#include "stack/libraries.h"

#define PYTORCH_UNCACHED "PYTORCH_NO_CUDA_MEMORY_CACHING"
#define JAX_ALLOCATOR "XLA_PYTHON_CLIENT_ALLOCATOR"
#define JAX_UNPOOLED "cuda_async"

typedef int audit_hook(const char *event, void *arguments, void *data);

static struct {
    int (*add_audit_hook)(audit_hook *hook, void *data);
    void *(*item_of)(void *tuple, ptrdiff_t index);
    int (*compare)(void *text, const char *ascii);
    void *(*import)(const char *name);
    void *(*attribute)(void *object, const char *name);
    void *(*call_method)(void *object, const char *name, const char *format, ...);
    void (*let_go)(void *object);
    void (*clear_error)(void);
} python;

static atomic_bool cupy_is_seen, cupy_has_no_pool;

bool pools_note_allocation(const struct allocation *allocation) {
    struct module module;
    if (!libraries_caller(allocation->allocated.native, &module)) return false;
    bool is_cupy = library_is(LIBRARY_ID_CUPY, module.name);
    bool is_pytorch = library_is(LIBRARY_ID_PYTORCH_POOL, module.name);
    bool has_variable = is_pytorch || library_is(LIBRARY_ID_XLA, module.name);
    if (allocation->kind == ALLOCATION_PINNED ||
        (allocation->kind == ALLOCATION_STREAM_ORDERED && (has_variable || is_cupy)))
        return false;
    bool is_off = is_cupy      ? cupy_has_no_pool
                  : is_pytorch ? glob_matches("1", getenv(PYTORCH_UNCACHED))
                               : has_variable && glob_matches(JAX_UNPOOLED, getenv(JAX_ALLOCATOR));
    if (is_off) return false;
    bool can_be_off = !settings()->no_pools && (has_variable || is_cupy);
    coverage_add_gap(can_be_off ? "it hands out pieces of larger allocations; CUDACHECK_NO_POOLS=1 switches it off"
                                : "it hands out pieces of larger allocations",
                     "overruns%s inside the memory pool of %s",
                     settings_check(CHECK_UNINIT) ? " and unwritten bytes" : "",
                     is_cupy ? "CuPy" : module_title(&module));
    return true;
}

/* CuPy has no variable for this. So as the program's `import cupy` begins, we do that import and switch the pool off.
 * An import that fails raises its exception in the program. */
static int on_audit_event(const char *event, void *arguments, void *unused) {
    (void)unused;
    if (cupy_is_seen || strcmp(event, "import") != 0 || python.compare(python.item_of(arguments, 0), "cupy") != 0)
        return 0;
    cupy_is_seen = true;
    void *cupy = python.import("cupy");
    cupy_is_seen = cupy != NULL;
    if (!cupy) return -1;
    void *cuda = python.attribute(cupy, "cuda");
    void *result = cuda ? python.call_method(cuda, "set_allocator", NULL) : NULL;
    cupy_has_no_pool = result != NULL;
    python.clear_error();
    python.let_go(result);
    python.let_go(cuda);
    python.let_go(cupy);
    return 0;
}

ON_LOAD static void switch_pools_off(void) {
    if (!settings()->no_pools || settings()->disable) return;
    setenv(PYTORCH_UNCACHED, "1", true);
    setenv(JAX_ALLOCATOR, JAX_UNPOOLED, true); /* "platform" maps whole pages, which have no zones */
    setenv("XLA_PYTHON_CLIENT_PREALLOCATE", "false", true);
    python.add_audit_hook = loader_lookup(RTLD_DEFAULT, "PySys_AddAuditHook");
    if (!python.add_audit_hook) {
        loader_clear_error();
        return;
    }
    python.item_of = loader_lookup(RTLD_DEFAULT, "PyTuple_GetItem");
    python.compare = loader_lookup(RTLD_DEFAULT, "PyUnicode_CompareWithASCIIString");
    python.import = loader_lookup(RTLD_DEFAULT, "PyImport_ImportModule");
    python.attribute = loader_lookup(RTLD_DEFAULT, "PyObject_GetAttrString");
    python.call_method = loader_lookup(RTLD_DEFAULT, "PyObject_CallMethod");
    python.let_go = loader_lookup(RTLD_DEFAULT, "Py_DecRef");
    python.clear_error = loader_lookup(RTLD_DEFAULT, "PyErr_Clear");
    python.add_audit_hook(on_audit_event, NULL);
}
