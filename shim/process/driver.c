#include "process/driver.h"

#include <stdatomic.h>

#include "process/dynamic.h"
#include "process/loader.h"

struct driver driver;

static _Atomic uintptr_t driver_start;

void driver_find(void) {
    struct module module;
    if (driver_start || !module_named(module_is_driver, 0, &module)) return;
    loader_keep(module.start);
    struct dynamic dynamic = dynamic_of(&module);
#define X(name, params) driver.name = dynamic_find(&dynamic, #name, NULL).address;
    DRIVER_FUNCTIONS(X)
#undef X
    driver_start = module.start;
}

bool driver_module(struct module *module) { return module_at(driver_start, module); }
