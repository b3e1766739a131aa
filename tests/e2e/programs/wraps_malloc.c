/* Another tool's preload, which finds the allocator with dlsym at its first call. With REFUSE_FROM set, it refuses
 * cudacheck its requests for memory from that one on, or as many as REFUSALS says, and prints how many there were. */
#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unwind.h>

#define NEXT(name)                                      \
    ({                                                  \
        static typeof(name) *_Atomic next;              \
        next ? next : (next = dlsym(RTLD_NEXT, #name)); \
    })

static _Atomic long requests;

/* The first frame outside the C library and this one tells whose request it is. */
static _Unwind_Reason_Code find_client(struct _Unwind_Context *context, void *is_cudacheck) {
    Dl_info module;
    if (!dladdr((void *)_Unwind_GetIP(context), &module)) return _URC_END_OF_STACK;
    *(bool *)is_cudacheck = strstr(module.dli_fname, "libcudacheck");
    bool is_client = !strstr(module.dli_fname, "libc.so") && !strstr(module.dli_fname, "wraps_malloc");
    return is_client ? _URC_END_OF_STACK : _URC_NO_REASON;
}

static bool refuses(void) {
    bool is_cudacheck = false;
    if (getenv("REFUSE_FROM")) _Unwind_Backtrace(find_client, &is_cudacheck);
    if (!is_cudacheck) return false;
    long late_by = requests++ - strtol(getenv("REFUSE_FROM"), NULL, 10);
    if (late_by < 0 || (getenv("REFUSALS") && late_by >= strtol(getenv("REFUSALS"), NULL, 10))) return false;
    errno = ENOMEM;
    return true;
}

void *malloc(size_t size) { return refuses() ? NULL : NEXT(malloc)(size); }

void *calloc(size_t count, size_t size) { return refuses() ? NULL : NEXT(calloc)(count, size); }

void *realloc(void *old, size_t size) { return refuses() ? NULL : NEXT(realloc)(old, size); }

void *mmap(void *wanted, size_t size, int rights, int flags, int fd, off_t offset) {
    return refuses() ? MAP_FAILED : NEXT(mmap)(wanted, size, rights, flags, fd, offset);
}

__attribute__((destructor)) static void tell(void) {
    if (getenv("REFUSE_FROM")) fprintf(stderr, "requests: %ld\n", requests);
}
