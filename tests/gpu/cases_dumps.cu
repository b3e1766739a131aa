// A program with its own settings for core dumps.
#include <cstring>

#include "cases.h"

// The global ones must come before the context, and so before main.
static const bool is_set_up = [] {
    char *file = getenv("OWN_DUMP");
    if (!file) return false;
    bool on = true;
    size_t size = sizeof on;
    cuInit(0);
    show(cuCoredumpGetAttributeGlobal(CU_COREDUMP_ENABLE_ON_EXCEPTION, &on, &size));
    show(on);
    on = true;
    show(cuCoredumpSetAttributeGlobal(CU_COREDUMP_ENABLE_ON_EXCEPTION, &on, &size));
    show(cuCoredumpSetAttributeGlobal(CU_COREDUMP_LIGHTWEIGHT, &on, &size));
    size = strlen(file) + 1;
    show(cuCoredumpSetAttributeGlobal(CU_COREDUMP_FILE, file, &size));
    return true;
}();

CASE(sets_up_dumps) {
    store<<<1, 1>>>(data, FAR);  // here: sets_up_dumps
}
