/* Another tool's preload, which finds the allocator with dlsym at its first call. With REFUSE_AT set, it numbers the
 * stacks from which cudacheck asks for memory, refuses the one with that number, and prints how many there were. With
 * REFUSE_ALL it then refuses every later request of cudacheck's too. */
#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unwind.h>

#define NEXT(name)                                 \
    ({                                             \
        static typeof(name) *_Atomic next;         \
        if (!next) next = dlsym(RTLD_NEXT, #name); \
        (typeof(name) *)next;                      \
    })

enum { DEPTH = 5, STACKS_MAX = 4096 };

struct request {
    bool is_cudachecks;
    int depth;
    uintptr_t hash;
};

static uintptr_t stacks[STACKS_MAX];
static _Atomic long stack_count;

/* The first frame outside the C library and this one tells whose request it is. */
static _Unwind_Reason_Code read_frame(struct _Unwind_Context *context, void *data) {
    struct request *request = data;
    Dl_info module;
    if (!request->is_cudachecks) {
        if (!dladdr((void *)_Unwind_GetIP(context), &module)) return _URC_END_OF_STACK;
        if (strstr(module.dli_fname, "libc.so") || strstr(module.dli_fname, "wraps_malloc")) return _URC_NO_REASON;
        request->is_cudachecks = strstr(module.dli_fname, "libcudacheck");
    }
    request->hash = request->hash * 31 + _Unwind_GetIP(context);
    return request->is_cudachecks && ++request->depth < DEPTH ? _URC_NO_REASON : _URC_END_OF_STACK;
}

static long number_of(uintptr_t hash) {
    for (long i = 0; i < stack_count; i++) {
        if (stacks[i] == hash) return i;
    }
    long number = stack_count++;
    stacks[number] = hash;
    return number;
}

static bool refuses(void) {
    struct request request = {0};
    const char *refuse_at = getenv("REFUSE_AT");
    if (refuse_at) _Unwind_Backtrace(read_frame, &request);
    if (!refuse_at || !request.is_cudachecks) return false;
    long refused = strtol(refuse_at, NULL, 10);
    if (number_of(request.hash) != refused && !(getenv("REFUSE_ALL") && stack_count > refused)) return false;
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
    if (getenv("REFUSE_AT")) fprintf(stderr, "stacks: %ld\n", stack_count);
}
