#include "intercept/dlsym.h"

#include <dlfcn.h>
#include <link.h>

#include "arch/gate.h"
#include "intercept/arrivals.h"
#include "intercept/hooks.h"
#include "intercept/resolve.h"
#include "intercept/static_runtime.h"
#include "process/coverage.h"
#include "process/loader.h"
#include "process/settings.h"
#include "stack/libraries.h"

static const char PASSED_BY[] = "an earlier preload wraps dlsym; put " LIBRARY_NAME " first in LD_PRELOAD";

/* Such a preload mostly calls the C library's dlsym, and not ours. The first lookup that does come here ends that.
 * A program that is not position-independent has a stub for each function whose address it takes. */
void dlsym_note_earlier_preload(void) {
    uintptr_t first = (uintptr_t)loader_lookup(RTLD_DEFAULT, "dlsym");
    struct module module;
    if (module_is_ours(first) || !module_at(first, &module) || !module.name[0]) return;
    coverage_add_gap(PASSED_BY, "the driver's calls, and so launches and allocations");
}

static bool is_wrapped(const char *name) { return api_is_runtime_symbol(name) || api_find_symbol(name, API_DRIVER); }

/* Every runtime gets the driver's functions this way, which gives away those that we could not hook. */
static void note_own_runtime(uintptr_t caller) {
    struct module module;
    if (!module_at(caller, &module)) return;
    if (static_runtime_is_hooked(&module)) return;
    if (module_is_runtime(module.name) && resolve_is_known_runtime(&module)) return;
    libraries_note_hidden_runtime(&module);
    coverage_add_gap(
        "runtime calls, if any: only the driver calls underneath are seen, since the runtime was not hooked (as in "
        "a vendor's library, or if it is stripped and older than 12.9)",
        "%s", module_title(&module));
}

/* A later preload's dlsym can give a function of its own, in place of the one that the handle has. */
static void *wrap(void *found, void *handle, const char *name, uintptr_t caller) {
    struct resolved resolved = resolve_address(found, name);
    if (!resolved.function && handle != RTLD_DEFAULT) resolved = resolve_address(loader_lookup(handle, name), name);
    if (!resolved.function || settings()->disable) return found;
    coverage_close_gap(PASSED_BY);
    if (starts_with(name, "cuGetProcAddress")) note_own_runtime(caller);
    return hooks_wrap(resolved.function, found, resolved.runtime);
}

/* For a lookup that would find our export of a function that nothing else has. It sets dlerror too. */
static struct gate_verdict not_found(const char *name) {
    return (struct gate_verdict){(uintptr_t)loader_lookup(RTLD_NEXT, name), NULL};
}

struct gate_verdict gate_on_dlsym(void *handle, const char *name, uintptr_t caller) {
    const struct gate_verdict pass_on = {0, loader_next_dlsym()};
    if (handle != RTLD_DEFAULT && handle != RTLD_NEXT) arrivals_catch_up((uintptr_t)((struct link_map *)handle)->l_ld);
    if (!resolve_may_be_cuda(name) || !is_wrapped(name)) return pass_on;
    arrivals_catch_up(caller);

    if (handle == RTLD_NEXT) { /* only the real dlsym knows what comes after the caller */
        bool would_find_only_ours = api_find_symbol(name, API_DRIVER) && !resolve_default(name, caller);
        return would_find_only_ours ? not_found(name) : pass_on;
    }
    int saved_errno = errno;
    void *found = handle == RTLD_DEFAULT ? resolve_default(name, caller) : loader_next_dlsym()(handle, name);
    if (!found && handle != RTLD_DEFAULT) return (struct gate_verdict){0, NULL};
    if (module_is_ours((uintptr_t)found) && (const char *)found < gate_pool) found = loader_lookup(RTLD_NEXT, name);
    if (!found) return not_found(name);

    found = wrap(found, handle, name, caller);
    loader_clear_error();
    errno = saved_errno;
    return (struct gate_verdict){(uintptr_t)found, NULL};
}
