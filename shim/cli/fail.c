#include "cli/fail.h"

#include <stdio.h>
#include <stdlib.h>

#include "util/text.h"

void say(const char *format, ...) {
    va_list args;
    va_start(args, format);
    fputs(text_message("", format, args), stderr);
    va_end(args);
}

void fail(const char *format, ...) {
    va_list args;
    va_start(args, format);
    fputs(text_message("error: ", format, args), stderr);
    va_end(args);
    exit(STATUS_WRAPPER_FAILED);
}

void *must(void *memory) {
    if (!memory) fail("out of memory");
    return memory;
}
