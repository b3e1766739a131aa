/* stdio hands a long string to the kernel from where it lies. So while pages are protected, a text with a string in it
 * is put together in memory first. */
#include <stdlib.h>

#include "intercept/watched_wrappers.h"
#include "process/watchpoints.h"

int __vfprintf_chk(FILE *stream, int flag, const char *format, va_list args) PRINTF_LIKE(3, 0);
int __vdprintf_chk(int descriptor, int flag, const char *format, va_list args) PRINTF_LIKE(3, 0);
int __vsnprintf_chk(char *text, size_t size, int flag, size_t room, const char *format, va_list args) PRINTF_LIKE(5, 0);

/* It is a descriptor if `stream` is null. `flag` is that of _FORTIFY_SOURCE, or 0. */
struct target {
    FILE *stream;
    int descriptor, flag;
};

#define PUT(target, ...) \
    ((target).stream ? fprintf((target).stream, __VA_ARGS__) : dprintf((target).descriptor, __VA_ARGS__))

static bool may_print_watched(const char *format) {
    if (!watchpoints_exist() || !format) return false;
    for (const char *at = format; (at = strchr(at, '%')); at += *at == '%') {
        at += 1 + strspn(at + 1, "0123456789$*.-+ #'I");
        if (*at == 's') return true;
    }
    return watchpoints_are_near((uintptr_t)format, (uintptr_t)format + 1);
}

/* fwrite has other results than these where the stream fails. */
static bool put(struct target target, const char *text, size_t size) {
    for (const char *part = text; part == text || part < text + size; part += strlen(part) + 1) {
        int result = part + strlen(part) < text + size ? PUT(target, "%s%c", part, 0) : PUT(target, "%s", part);
        if (result < 0) return false;
    }
    return true;
}

PRINTF_LIKE(4, 0) static int compose(char *text, size_t size, int flag, const char *format, va_list args) {
    va_list copy;
    va_copy(copy, args);
    int length = __vsnprintf_chk(text, size, flag, size, format, copy);
    va_end(copy);
    return length;
}

PRINTF_LIKE(2, 0) static int print(struct target target, const char *format, va_list args) {
    char brief[512];
    int length = may_print_watched(format) ? compose(brief, sizeof brief, target.flag, format, args) : -1;
    if (length >= 0 && (size_t)length < sizeof brief) return put(target, brief, (size_t)length) ? length : -1;
    char *text = length < 0 ? NULL : malloc((size_t)length + 1);
    if (!text)
        return target.stream ? __vfprintf_chk(target.stream, target.flag, format, args)
                             : __vdprintf_chk(target.descriptor, target.flag, format, args);
    length = (int)min_u64((uint64_t)compose(text, (size_t)length + 1, target.flag, format, args), (uint64_t)length);
    bool is_put = put(target, text, (size_t)length);
    free(text);
    return is_put ? length : -1;
}

int watched_vprintf(const char *format, va_list args) { return print((struct target){.stream = stdout}, format, args); }

int watched_vfprintf(FILE *stream, const char *format, va_list args) {
    return print((struct target){.stream = stream}, format, args);
}

int watched_vdprintf(int descriptor, const char *format, va_list args) {
    return print((struct target){.descriptor = descriptor}, format, args);
}

int watched_vprintf_chk(int flag, const char *format, va_list args) {
    return print((struct target){stdout, .flag = flag}, format, args);
}

int watched_vfprintf_chk(FILE *stream, int flag, const char *format, va_list args) {
    return print((struct target){stream, .flag = flag}, format, args);
}

int watched_vdprintf_chk(int descriptor, int flag, const char *format, va_list args) {
    return print((struct target){NULL, descriptor, flag}, format, args);
}

#define PRINT_WITH(function, ...)             \
    va_list args;                             \
    va_start(args, format);                   \
    int result = function(__VA_ARGS__, args); \
    va_end(args);                             \
    return result

int watched_printf(const char *format, ...) { PRINT_WITH(watched_vprintf, format); }
int watched_fprintf(FILE *stream, const char *format, ...) { PRINT_WITH(watched_vfprintf, stream, format); }
int watched_dprintf(int descriptor, const char *format, ...) { PRINT_WITH(watched_vdprintf, descriptor, format); }
int watched_printf_chk(int flag, const char *format, ...) { PRINT_WITH(watched_vprintf_chk, flag, format); }
int watched_fprintf_chk(FILE *stream, int flag, const char *format, ...) {
    PRINT_WITH(watched_vfprintf_chk, stream, flag, format);
}
int watched_dprintf_chk(int descriptor, int flag, const char *format, ...) {
    PRINT_WITH(watched_vdprintf_chk, descriptor, flag, format);
}
