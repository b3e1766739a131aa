/* A stack as people read it. It lives in scratch memory. */
#pragma once

#include "core/base.h"

/* Texts that are not known are null. */
struct frame {
    const char *module;
    uintptr_t offset;      /* as addr2line takes it; the address itself where no module holds it */
    const char *signature; /* demangled */
    const char *function;  /* the same without return type and parameters */
    const char *file;
    int line;
};

struct stack {
    struct frame *frames; /* innermost first */
    size_t count;
    const char *library; /* the library function through which the first frame reached CUDA, or null */
};
