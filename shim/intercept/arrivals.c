#include "intercept/arrivals.h"

#include <errno.h>
#include <stdatomic.h>
#include <unistd.h>

#include "intercept/cublas_calls.h"
#include "intercept/dlsym.h"
#include "intercept/exports.h"
#include "intercept/linking.h"
#include "intercept/resolve.h"
#include "intercept/static_runtime.h"
#include "intercept/watched_calls.h"
#include "pools/pools.h"
#include "process/fork_guard.h"
#include "process/next.h"
#include "process/settings.h"
#include "stack/cpython.h"
#include "stack/libraries.h"
#include "util/hash.h"

static atomic_bool has_started, are_announced;
static uint64_t loads_seen; /* under the loader's lock */

static void receive(const struct dynamic *dynamic, enum linking occasion) {
    if (module_is_ours(dynamic->module.start)) return;
    linking_bind(dynamic, occasion);
    cpython_note_module(dynamic);
    if (occasion == LINKING_EARLY) return;
    if (settings_check(CHECK_UNINIT | CHECK_INITCHECK)) libraries_note_arrival(&dynamic->module);
    if (!settings_check(CHECK_STREAMCHECK) || settings()->disable) return;
    watched_calls_bind(dynamic);
    cublas_calls_bind(dynamic, occasion);
}

static void receive_each(size_t first, size_t end, enum linking occasion) {
    struct module module;
    for (size_t place = first; place < end && module_named(NULL, place, &module); place++) {
        struct dynamic dynamic = dynamic_of(&module);
        receive(&dynamic, occasion);
    }
}

static void start(enum linking occasion) {
    next_find();
    if (!resolve_initial_modules) {
        struct module_census census = module_census(&(struct module){0});
        resolve_initial_modules = census.count;
        loads_seen = census.loads;
    }
    has_started = occasion == LINKING_INITIAL;
    if (has_started) dlsym_note_earlier_preload();
    receive_each(0, resolve_initial_modules, occasion);
}

ON_LOAD static void start_unannounced(void) {
    int saved_errno = errno;
    if (!has_started) start(LINKING_INITIAL);
    errno = saved_errno;
}

/* All that one dlopen loads is relocated before the first constructor, which can call into any of it. A dlopen that
 * failed has counted too, so some of these can be old. */
static void receive_new(const struct module *library) {
    struct module_census census = module_census(library);
    if (census.place < resolve_initial_modules) return;
    size_t new_count = min_u64(census.loads - loads_seen, census.count - resolve_initial_modules);
    loads_seen = census.loads;
    receive_each(census.count - new_count, census.count, LINKING_LOADED);
}

/* The start-up code that the compiler puts into every library calls this function of the profiler's, if anything
 * defines it: under the loader's lock, and before the library's constructors. So no thread is in its code yet. A
 * library that does not need the C library can come before that has set `environ`. */
void __gmon_start__(void);
EXPORTED void __gmon_start__(void) {
    int saved_errno = errno;
    are_announced = true;
    fork_guard_come_first();
    exports_forget_unloaded();
    if (!has_started) start(environ ? LINKING_INITIAL : LINKING_EARLY);
    struct module library;
    if (module_at((uintptr_t)__builtin_return_address(0), &library) && library.name[0]) {
        receive_new(&library);
        static_runtime_hook_library(&library);
        pools_receive(&library);
    }
    errno = saved_errno;
}

void arrivals_catch_up(uintptr_t address) {
    static _Atomic uint64_t last_done; /* a library is asked for hundreds of names in a row */
    struct module library;
    if (!has_started || !module_at(address, &library)) return;
    if (are_announced && dynamic_of(&library).has_start_up_code) return;
    uint64_t key = hash_number(hash_number(HASH_START, library.start), module_generation());
    if (key == last_done || module_census(&library).place < resolve_initial_modules) return;
    int saved_errno = errno;
    struct scope scope = scope_of(&library);
    for (size_t i = 0; i < scope.count; i++) receive(&scope.members[i], LINKING_LOADED);
    scope_free(&scope);
    last_done = key;
    errno = saved_errno;
}
