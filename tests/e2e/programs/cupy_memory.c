/* CuPy's module of pools, as far as its symbols go. cupy_pool.py does the work. */
#include <stddef.h>

#define METHOD(length, name, type, parameters) \
    __asm__("_ZL" length "__pyx_f_4cupy_4cuda_6memory_" name "P52__pyx_obj_4cupy_4cuda_6memory_" type parameters)

void *(*take)(size_t size);
size_t (*count)(int is_used);

static void *single_malloc(void *self, size_t size, int is_direct)
    METHOD("59", "22SingleDeviceMemoryPool_malloc", "SingleDeviceMemoryPool", "mi");
static void *pool_malloc(void *self, size_t size, int is_direct)
    METHOD("47", "10MemoryPool_malloc", "MemoryPool", "mi");
static size_t used_bytes(void *self, int is_direct) METHOD("51", "10MemoryPool_used_bytes", "MemoryPool", "i");
static size_t free_bytes(void *self, int is_direct) METHOD("51", "10MemoryPool_free_bytes", "MemoryPool", "i");

static void *single_malloc(void *self, size_t size, int is_direct) { return take(size); }
static void *pool_malloc(void *self, size_t size, int is_direct) { return single_malloc(self, size, is_direct); }
static size_t used_bytes(void *self, int is_direct) { return count(1); }
static size_t free_bytes(void *self, int is_direct) { return count(0); }

void *allocate(size_t size) { return pool_malloc(&take, size, 0); }
size_t bytes(int is_used) { return (is_used ? used_bytes : free_bytes)(&take, 0); }
