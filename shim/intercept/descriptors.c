/* The C library's ways to close or redirect a descriptor, which tell a new stderr from a file that got its number. */
#include <limits.h>

#include "intercept/newer.h"
#include "process/next.h"
#include "report/inherited.h"

/* An allocator can close a file while it starts, when the loader must not be asked. These are glibc's other names. */
int __close(int fd);
int _IO_fclose(FILE *stream);

ON_LOAD static void start(void) { inherited_watch(); }

EXPORTED int close(int fd) {
    inherited_before_close(fd);
    return (next_functions.close ? next_functions.close : __close)(fd);
}

/* gate.S exports these two. */

closefrom_function descriptors_closefrom;
void descriptors_closefrom(int first) {
    inherited_before_close_range(first > 0 ? first : 0, UINT_MAX);
    NEWER(closefrom)(first);
}

close_range_function descriptors_close_range;
int descriptors_close_range(unsigned first, unsigned last, int flags) {
    enum { ONLY_AT_EXEC = 4 };
    if (!(flags & ONLY_AT_EXEC)) inherited_before_close_range(first, last);
    return NEWER(close_range)(first, last, flags);
}

/* fileno would set errno for a stream that has none. */
static int descriptor_of(const FILE *stream) { return stream ? stream->_fileno : -1; }

EXPORTED int fclose(FILE *stream) {
    inherited_before_close(descriptor_of(stream));
    return (next_functions.fclose ? next_functions.fclose : _IO_fclose)(stream);
}

static int redirected(int from, int to) {
    if (to != from) inherited_after_redirect(to);
    return to;
}

EXPORTED int dup2(int fd, int fd2) { return redirected(fd, NEXT(dup2)(fd, fd2)); }

EXPORTED int dup3(int fd, int fd2, int flags) { return redirected(fd, NEXT(dup3)(fd, fd2, flags)); }

/* It closes the stream even if it fails. */
static FILE *reopen(typeof(freopen) *next, const char *filename, const char *modes, FILE *stream) {
    inherited_before_close(descriptor_of(stream));
    FILE *reopened = next(filename, modes, stream);
    if (stream == stderr || stream == stdout) inherited_after_redirect(descriptor_of(reopened));
    return reopened;
}

EXPORTED FILE *freopen(const char *filename, const char *modes, FILE *stream) {
    return reopen(NEXT(freopen), filename, modes, stream);
}

EXPORTED FILE *freopen64(const char *filename, const char *modes, FILE *stream) {
    return reopen(NEXT(freopen64), filename, modes, stream);
}
