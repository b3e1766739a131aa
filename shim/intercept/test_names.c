/* A test runner names each test in the environment. Looking there at each launch would cost time, and would race with
 * another thread's setenv. */
#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>

#include "core/loader.h"
#include "report/this_process.h"
#include "track/tests.h"

static struct {
    typeof(setenv) *setenv;
    typeof(unsetenv) *unsetenv;
    typeof(putenv) *putenv;
} next;

ON_LOAD static void find_next(void) {
    next.setenv = loader_lookup(RTLD_NEXT, "setenv");
    next.unsetenv = loader_lookup(RTLD_NEXT, "unsetenv");
    next.putenv = loader_lookup(RTLD_NEXT, "putenv");
}

/* The C library refuses a null name, though its header says that there is none. */
static void before_change(const char *volatile name) {
    int saved_errno = errno;
    if (!next.putenv) find_next();
    if (name && (starts_with(name, TEST_VARIABLE) || starts_with(name, PYTEST_VARIABLE))) tests_note_change();
    errno = saved_errno;
}

EXPORTED int setenv(const char *name, const char *value, int replace) {
    before_change(name);
    return next.setenv(name, value, replace);
}

EXPORTED int unsetenv(const char *name) {
    before_change(name);
    return next.unsetenv(name);
}

EXPORTED int putenv(char *string) {
    before_change(string);
    return next.putenv(string);
}
