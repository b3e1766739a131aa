/* The C library's ways to close or redirect a descriptor, which tell a new stderr from a file that got its number. */
#include <dlfcn.h>
#include <stdio.h>
#include <unistd.h>

#include "core/loader.h"
#include "report/inherited.h"

/* An allocator can close a file while it starts, when the loader must not be asked. These are glibc's other names. */
int __close(int fd);
int _IO_fclose(FILE *stream);

static struct {
    typeof(close) *close;
    typeof(fclose) *fclose;
    typeof(dup2) *dup2;
    typeof(dup3) *dup3;
    typeof(freopen) *freopen, *freopen64;
} next = {.close = __close, .fclose = _IO_fclose};

static void find_next(void) {
    next.close = loader_lookup(RTLD_NEXT, "close");
    next.fclose = loader_lookup(RTLD_NEXT, "fclose");
    next.dup2 = loader_lookup(RTLD_NEXT, "dup2");
    next.dup3 = loader_lookup(RTLD_NEXT, "dup3");
    next.freopen = loader_lookup(RTLD_NEXT, "freopen");
    next.freopen64 = loader_lookup(RTLD_NEXT, "freopen64");
}

ON_LOAD static void start(void) {
    find_next();
    inherited_watch();
}

EXPORTED int close(int fd) {
    inherited_before_close(fd);
    return next.close(fd);
}

/* fileno would set errno for a stream that has none. */
static int descriptor_of(const FILE *stream) { return stream ? stream->_fileno : -1; }

EXPORTED int fclose(FILE *stream) {
    inherited_before_close(descriptor_of(stream));
    return next.fclose(stream);
}

static int redirected(int from, int to) {
    if (to != from) inherited_after_redirect(to);
    return to;
}

EXPORTED int dup2(int fd, int fd2) {
    if (!next.dup2) find_next();
    return redirected(fd, next.dup2(fd, fd2));
}

EXPORTED int dup3(int fd, int fd2, int flags) {
    if (!next.dup3) find_next();
    return redirected(fd, next.dup3(fd, fd2, flags));
}

/* It closes the stream even if it fails. */
static FILE *reopen(typeof(freopen) *const *function, const char *filename, const char *modes, FILE *stream) {
    if (!*function) find_next();
    inherited_before_close(descriptor_of(stream));
    FILE *reopened = (*function)(filename, modes, stream);
    if (stream == stderr || stream == stdout) inherited_after_redirect(descriptor_of(reopened));
    return reopened;
}

EXPORTED FILE *freopen(const char *filename, const char *modes, FILE *stream) {
    return reopen(&next.freopen, filename, modes, stream);
}

EXPORTED FILE *freopen64(const char *filename, const char *modes, FILE *stream) {
    return reopen(&next.freopen64, filename, modes, stream);
}
