/* CuPy's memory pools, the default one and any that the program makes. We know nothing of the layout of their objects,
 * and ask Python. A piece ends with its PooledMemory, on which we leave a capsule. */
#include <stdlib.h>

#include "pools/pool.h"
#include "pools/python_api.h"
#include "process/coverage.h"
#include "process/mutex.h"
#include "util/hash.h"
#include "util/map.h"

/* Cython's name for a method, in C++. */
#define METHOD(name, parameters) "_ZL??__pyx_f_4cupy_4cuda_6memory_" name "P??__pyx_obj_*MemoryPool" parameters

enum { UNIT = 512 };

enum { MALLOC, MALLOC_CLONE, ANY_MALLOC, POOL_MALLOC, USED_BYTES, FREE_BYTES };

static struct detour detours[] = {
    [MALLOC] = {.symbol = METHOD("22SingleDeviceMemoryPool_malloc", "mi")},
    [MALLOC_CLONE] = {.symbol =
                          METHOD("22SingleDeviceMemoryPool_malloc", "mi.constprop.[0-9]?([0-9])?([0-9])?([0-9])")},
    [ANY_MALLOC] = {.symbol = METHOD("22SingleDeviceMemoryPool_malloc", "*")},
    [POOL_MALLOC] = {.symbol = METHOD("10MemoryPool_malloc", "mi")},
    [USED_BYTES] = {.symbol = METHOD("10MemoryPool_used_bytes", "i")},
    [FREE_BYTES] = {.symbol = METHOD("10MemoryPool_free_bytes", "i")},
};

typedef void *malloc_method(void *pool, size_t size, int is_direct);
typedef size_t bytes_method(void *pool, int is_direct);

struct given {
    uintptr_t start;
    uint64_t born;
    uint64_t pool; /* see key_of */
};

STATIC_MUTEX(mutex, RANK_CHECK_DATA);
static struct map piece_counts;
static THREAD_LOCAL void *asked_pool; /* the MemoryPool whose call is in progress, or null */

static uint64_t key_of(const void *pool, uintptr_t device) { return hash_mix(hash_mix(0, (uintptr_t)pool), device); }

static size_t count_pieces(uint64_t pool, int change) {
    mutex_lock(&mutex);
    size_t count = (size_t)map_get(&piece_counts, pool) + change;
    if (change) count ? map_put(&piece_counts, pool, (void *)count) : (bool)map_take(&piece_counts, pool);
    mutex_unlock(&mutex);
    return count;
}

static void *call_in(const char *module_name, const char *function) {
    void *module = python_api.PyImport_ImportModule(module_name);
    void *result = python_call(python_attribute(module, function));
    python_api.Py_DecRef(module);
    return result;
}

/* Null if it cannot be told. */
static void *current_stream(void) {
    static void *_Atomic function;
    if (!function)
        function = python_attribute(python_api.PyImport_ImportModule("cupy.cuda.stream"), "get_current_stream");
    void *stream = function ? python_api.PyObject_CallObject(function, NULL) : NULL;
    void *handle = (void *)python_number(python_attribute(stream, "ptr"));
    python_api.Py_DecRef(stream);
    return python_api.PyErr_Occurred() ? NULL : handle ? handle : STREAM_LEGACY;
}

static void end_piece(void *capsule) {
    struct given *given = python_api.PyCapsule_GetPointer(capsule, NULL);
    if (given->born) pieces_free(given->start, given->born, pool_site(), "CuPy");
    count_pieces(given->pool, -1);
    free(given);
}

static bool set_attribute(void *object, const char *name, void *value) {
    bool is_set = value && python_api.PyObject_SetAttrString(object, name, value) == 0;
    python_api.Py_DecRef(value);
    return is_set;
}

/* Null if the memory does not take it. */
static struct given *leave_capsule(void *memory, uint64_t pool) {
    struct given *given = calloc(1, sizeof *given);
    void *capsule = given ? python_api.PyCapsule_New(given, NULL, end_piece) : NULL;
    if (!capsule) {
        free(given);
        return NULL;
    }
    count_pieces(given->pool = pool, 1);
    return set_attribute(memory, "_cudacheck", capsule) ? given : NULL;
}

static void note_given(void *pointer, size_t size) {
    void *memory = python_attribute(pointer, "mem");
    uintptr_t start = python_number(python_attribute(memory, "ptr"));
    uintptr_t device = start ? python_number(python_attribute(memory, "device_id")) : 0;
    struct given *given = python_api.PyErr_Occurred() ? NULL : leave_capsule(memory, key_of(asked_pool, device));
    if (given) {
        set_attribute(memory, "size", python_api.PyLong_FromSize_t(rounded_up(size, UNIT)));
        python_api.PyErr_Clear();
        given->start = start;
        given->born = pool_add(ALLOCATION_ARRAY, start, size, UNIT, current_stream());
    } else {
        coverage_add_gap(UNKNOWN_ALLOCATOR, "overruns" INSIDE_POOL "CuPy");
        pieces_forget(start, start + pool_padded(size));
    }
    python_api.PyErr_Clear();
    python_api.Py_DecRef(memory);
}

static void *give_by(const struct detour *detour, void *pool, size_t size, int is_direct) {
    void *pointer = ((malloc_method *)detour->original)(pool, pool_padded(size), is_direct);
    if (pointer && size) note_given(pointer, size);
    return pointer;
}

static void *give(void *pool, size_t size, int is_direct) { return give_by(&detours[MALLOC], pool, size, is_direct); }

static void *give_by_clone(void *pool, size_t size, int is_direct) {
    return give_by(&detours[MALLOC_CLONE], pool, size, is_direct);
}

static void *ask_pool(void *pool, size_t size, int is_direct) {
    void *outer = asked_pool;
    asked_pool = pool;
    void *pointer = ((malloc_method *)detours[POOL_MALLOC].original)(pool, size, is_direct);
    asked_pool = outer;
    return pointer;
}

static size_t padding_in(const void *pool) {
    if (python_api.PyErr_Occurred()) return 0;
    uintptr_t device = python_number(call_in("cupy.cuda.device", "get_device_id"));
    python_api.PyErr_Clear();
    return pool_padding() * count_pieces(key_of(pool, device), 0);
}

static size_t used_bytes(void *pool, int is_direct) {
    size_t bytes = ((bytes_method *)detours[USED_BYTES].original)(pool, is_direct);
    return bytes - min_u64(bytes, padding_in(pool));
}

static size_t free_bytes(void *pool, int is_direct) {
    size_t bytes = ((bytes_method *)detours[FREE_BYTES].original)(pool, is_direct);
    return bytes + padding_in(pool);
}

/* The compiler can have made a clone of the method for one value of its last argument. */
void cupy_receive(const struct module *library) {
    if (!pool_is_watched() || !python_api_find()) return;
    detours_find(library, detours, COUNT_OF(detours));
    bool has_clone = detours[MALLOC_CLONE].matches;
    if (detours[ANY_MALLOC].matches != 1U + has_clone || !detour_is_possible(&detours[MALLOC])) return;
    if (has_clone && !pool_hook_allocator(library, &detours[MALLOC_CLONE], give_by_clone)) return;
    if (!pool_hook_allocator(library, &detours[MALLOC], give)) return;
    pieces_account_for(LIBRARY_ID_CUPY);
    if (detour_is_possible(&detours[FREE_BYTES]) && detour_install(library, &detours[POOL_MALLOC], ask_pool) &&
        detour_install(library, &detours[USED_BYTES], used_bytes)) {
        detour_install(library, &detours[FREE_BYTES], free_bytes);
    }
}

/* From Python 3.15 on, the program's import no longer looks in sys.modules after the event, and would run CuPy's code
 * again. This finder gives it the module that we have imported, once. */
static const char HAND_OVER[] =
    "exec('''\n"
    "import sys\n"
    "cupy = sys.modules['cupy']\n"
    "spec = cupy.__spec__\n"
    "class Finder:\n"
    "    def find_spec(self, name, *rest): return type(spec)(name, self) if name == 'cupy' else None\n"
    "    def create_module(self, ours): sys.meta_path.remove(self); return cupy\n"
    "    def exec_module(self, module): module.__spec__ = spec\n"
    "if sys.version_info >= (3, 15): sys.meta_path.insert(0, Finder())\n"
    "''', {})";

/* CuPy has no variable for this. So as the program's `import cupy` begins, we do that import and switch the pool off.
 * An import that fails raises its exception in the program. */
static int on_audit_event(const char *event, void *arguments, UNUSED void *data) {
    static atomic_bool is_imported;
    if (is_imported || strcmp(event, "import") != 0 ||
        python_api.PyUnicode_CompareWithASCIIString(python_api.PyTuple_GetItem(arguments, 0), "cupy") != 0) {
        return 0;
    }
    is_imported = true;
    void *cupy = python_api.PyImport_ImportModule("cupy");
    is_imported = cupy != NULL;
    if (!cupy) return -1;
    void *cuda = python_attribute(cupy, "cuda");
    void *result = python_call(python_attribute(cuda, "set_allocator"));
    if (result) pieces_account_for(LIBRARY_ID_CUPY);
    python_api.PyErr_Clear();
    python_api.Py_DecRef(result);
    python_api.Py_DecRef(cuda);
    python_api.Py_DecRef(cupy);
    python_api.PyRun_SimpleString(HAND_OVER);
    return 0;
}

void cupy_switch_off(void) {
    if (python_api_find()) python_api.PySys_AddAuditHook(on_audit_event, NULL);
}
