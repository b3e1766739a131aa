#include "core/driver.h"

#include <stdatomic.h>

#include "core/loader.h"

struct driver driver;
THREAD_LOCAL bool driver_call_is_ours;

void driver_find(void) {
    static atomic_bool found;
    struct module module;
    if (found || !module_named(module_is_driver, 0, &module)) return;
    void *handle = loader_open(&module);
    if (!handle) return;
#define X(name, params) driver.name = loader_lookup(handle, #name);
    DRIVER_FUNCTIONS(X)
#undef X
    loader_clear_error();
    found = true;
}
