/* A test runner names each test in the environment. Looking there at each launch would cost time, and would race with
 * another thread's setenv. */
#include <errno.h>
#include <stdlib.h>

#include "process/next.h"
#include "report/this_process.h"
#include "state/tests.h"

/* The C library refuses a null name, though its header says that there is none. */
static void before_change(const char *volatile name) {
    int saved_errno = errno;
    if (name && (starts_with(name, TEST_VARIABLE) || starts_with(name, PYTEST_VARIABLE))) tests_note_change();
    errno = saved_errno;
}

EXPORTED int setenv(const char *name, const char *value, int replace) {
    before_change(name);
    return NEXT(setenv)(name, value, replace);
}

EXPORTED int unsetenv(const char *name) {
    before_change(name);
    return NEXT(unsetenv)(name);
}

EXPORTED int putenv(char *string) {
    before_change(string);
    return NEXT(putenv)(string);
}
