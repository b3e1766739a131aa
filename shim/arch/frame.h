/* What the unwinder and the kernel tell of a frame on the stack. */
#pragma once

#include <ucontext.h>
#include <unwind.h>

#include "util/base.h"

/* Where on the stack the address lies at which this frame goes on, or null. Not for a frame that a signal
 * interrupted. */
const uintptr_t *frame_return_slot(struct _Unwind_Context *context);

/* The address in such a slot, whose upper half can also hold a signature. */
uintptr_t frame_return_address(const uintptr_t *slot);

struct faulting_access {
    uintptr_t instruction;
    bool writes, executes;
};

/* For the context that a handler of SIGSEGV gets. */
struct faulting_access frame_faulting_access(const ucontext_t *context);

/* Whether that instruction reads and writes in one indivisible step, or is one that only atomic variables get. */
bool frame_access_is_atomic(const ucontext_t *context);

/* How many bytes it touches at least, from the address of the fault on. Only plain moves are decoded. */
size_t frame_access_size(const ucontext_t *context);

/* For a read by the C library: the size of the aligned blocks from whose start its string functions read, wherever in
 * one the string begins. */
size_t frame_string_block(const ucontext_t *context);
