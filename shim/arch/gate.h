/* Every wrapper is a thunk that passes its number to one gate. The assembly, which includes this too, calls the
 * gate_on_ functions, and intercept/ defines them. */
#pragma once

#include "arch/abi.h"

/* Thunks 0 to API_COUNT - 1 are the exports, in the order of functions.def. A pool follows, for addresses that are
 * handed out while the program runs. A static runtime's trampolines put their hook's address in place of a number. */
#define GATE_POOL_SIZE 8191
#define GATE_JUMP_BIT 63

#ifndef __ASSEMBLER__
#include <errno.h>

#include "arch/convention.h"

extern const char gate_pool[];
extern const char gate[];

/* If `jump` is set, the assembly jumps there with the caller's arguments and return address, as if we had never been
 * called. */
struct gate_verdict {
    uintptr_t result;
    void *jump;
};

struct gate_verdict gate_on_dlsym(void *handle, const char *name, uintptr_t caller);

/* Takes the number and the arguments of a call of `syscall`, and returns the function to pass it to. */
void *gate_on_syscall(const uintptr_t *words);

/* `syscall` without the C library. An allocator calls that while it starts, when dlsym could call it back. */
long early_syscall(long number, long a, long b, long c, long d, long e, long f);

/* What that returns for the kernel's result, among which are the errors. */
static inline long syscall_result(long result) {
    enum { ERRNO_MAX = 4095 };
    if (result >= 0 || result < -ERRNO_MAX) return result;
    errno = (int)-result;
    return -1;
}

/* Returns the call's code, or an address to jump to with GATE_JUMP_BIT set. A struct would rule out tail calls. */
uint64_t gate_on_call(uintptr_t thunk, const struct api_args *args);
#endif
