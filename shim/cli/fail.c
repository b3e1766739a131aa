#include "cli/fail.h"

#include <stdio.h>
#include <stdlib.h>

#include "core/text.h"

PRINTF_LIKE(2, 0) static void print(const char *prefix, const char *format, va_list args) {
    struct text line = {0};
    text_vadd(&line, format, args);
    fprintf(stderr, "cudacheck: %s%s\n", prefix, text_chars(&line));
}

void say(const char *format, ...) {
    va_list args;
    va_start(args, format);
    print("", format, args);
    va_end(args);
}

void fail(const char *format, ...) {
    va_list args;
    va_start(args, format);
    print("error: ", format, args);
    va_end(args);
    exit(STATUS_WRAPPER_FAILED);
}
