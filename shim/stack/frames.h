/* A stack as people read it. It lives in scratch memory. */
#pragma once

#include "stack/python.h"

/* Texts that are not known are null. */
struct frame {
    const char *module;
    uintptr_t offset;      /* as addr2line takes it; the address itself where no module holds it */
    const char *signature; /* demangled */
    const char *function;  /* the same without return type and parameters */
    const char *file;
    int line;
    const char *why_no_line;               /* if there is debug information that cannot be used */
    const struct module_file *module_file; /* only in the process that has it loaded */
};

struct stack {
    struct frame *frames; /* innermost first */
    size_t count;
    const char *library; /* the library function through which the first frame reached CUDA, or null */
    const struct python_stack *python;
    const char *why_no_python; /* in a process that has Python, for a thread that runs none */
    const char *source;        /* the text of the user's line, for the one stack of a finding that shows it */
    bool source_is_newer;      /* than the module, so the line may have moved */
};
