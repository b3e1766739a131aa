/* What the unwinder and the kernel tell of a frame on the stack. */
#pragma once

#include <ucontext.h>
#include <unwind.h>

#include "util/base.h"

/* Where on the stack the address lies at which this frame goes on. Not for a frame that a signal interrupted. */
const uintptr_t *frame_return_slot(struct _Unwind_Context *context);

struct faulting_access {
    uintptr_t instruction;
    bool writes, executes;
};

/* For the context that a handler of SIGSEGV gets. */
struct faulting_access frame_faulting_access(const ucontext_t *context);

/* Whether that instruction reads and writes in one indivisible step. */
bool frame_access_is_atomic(const ucontext_t *context);

/* How many bytes it touches at least. Only plain moves are decoded. */
size_t frame_access_size(const ucontext_t *context);

/* Sets whether the thread gets SIGTRAP after each instruction once the handler has returned, and says whether it did.
 */
bool frame_set_stepping(ucontext_t *context, bool steps);
