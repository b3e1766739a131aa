/* Lets a program's own memory pool declare its pieces to cudacheck, whose memory checks then treat each as an
 * allocation. Without cudacheck these functions do nothing, and there is no library to link but, before glibc 2.34,
 * -ldl. The header works in C and C++, and can be copied into a project. */
#ifndef CUDACHECK_H
#define CUDACHECK_H

#pragma GCC system_header

#include <dlfcn.h>
#include <stddef.h>

/* Sets `function` to the library's function of this name, or to null. It asks the loader once. */
#define CUDACHECK_FIND_(function, name)                                                     \
    do {                                                                                    \
        static void *known_;                                                                \
        void *found_ = __atomic_load_n(&known_, __ATOMIC_RELAXED);                          \
        if (!found_) {                                                                      \
            found_ = dlsym(NULL, name);                                                     \
            if (!found_) dlerror();                                                         \
            __atomic_store_n(&known_, found_ ? found_ : (void *)&known_, __ATOMIC_RELAXED); \
        }                                                                                   \
        if (found_ == (void *)&known_) found_ = NULL;                                       \
        __builtin_memcpy((void *)&(function), (const void *)&found_, sizeof found_);        \
    } while (0)

/* How many bytes to leave unused on each side of a piece, for its red zones. It is a multiple of 512, and 0 if no check
 * that is on has zones. It does not change while the process runs. */
static __inline__ size_t cudacheck_pool_zone(void) {
    size_t (*function)(void);
    CUDACHECK_FIND_(function, "libcudacheck_pool_zone");
    return function ? function() : 0;
}

/* Call it when the pool has given out `size` bytes at `start`. The `before` bytes in front of them and the `after`
 * bytes behind them must belong to this piece alone, and can be 0. `stream` is a cudaStream_t in whose order all of
 * that is the piece's. Null is the legacy stream, so pass cudaStreamPerThread if that is meant. */
static __inline__ void cudacheck_pool_allocated(const void *start, size_t size, size_t before, size_t after,
                                                void *stream) {
    void (*function)(const void *, size_t, size_t, size_t, void *);
    CUDACHECK_FIND_(function, "libcudacheck_pool_allocated");
    if (function) function(start, size, before, after, stream);
}

/* Call it before the pool takes the piece back. */
static __inline__ void cudacheck_pool_freed(const void *start) {
    void (*function)(const void *);
    CUDACHECK_FIND_(function, "libcudacheck_pool_freed");
    if (function) function(start);
}

#undef CUDACHECK_FIND_
#endif
