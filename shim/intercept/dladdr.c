/* A program that asks where a function lies, say to find the toolkit's folder, gets the answer for the function that
 * ours stands for. */
#include <dlfcn.h>
#include <errno.h>

#include "intercept/exports.h"
#include "intercept/hooks.h"
#include "intercept/resolve.h"
#include "process/next.h"

/* The address itself if it stands for no other. */
static const void *original_of(const void *address, uintptr_t caller) {
    if (!module_is_ours((uintptr_t)address)) return address;
    const struct hook *hook = hooks_of_thunk(address);
    if (hook) return hook->real;
    const struct api_function *function = exports_function_at((uintptr_t)address);
    Dl_info ours;
    int saved_errno = errno;
    const void *original = NULL;
    if (function) {
        original = resolve_import(function, caller).real;
    } else if (NEXT(dladdr)(address, &ours) && ours.dli_saddr == address) {
        original = resolve_after_us(ours.dli_sname, NULL).address;
    }
    errno = saved_errno;
    return original ? original : address;
}

static int with_own_address(int result, Dl_info *info, const void *original, const void *address) {
    if (result && info->dli_saddr == original) info->dli_saddr = (void *)address;
    return result;
}

EXPORTED int dladdr(const void *address, Dl_info *info) {
    const void *original = original_of(address, (uintptr_t)__builtin_return_address(0));
    return with_own_address(NEXT(dladdr)(original, info), info, original, address);
}

EXPORTED int dladdr1(const void *address, Dl_info *info, void **extra_info, int flags) {
    const void *original = original_of(address, (uintptr_t)__builtin_return_address(0));
    return with_own_address(NEXT(dladdr1)(original, info, extra_info, flags), info, original, address);
}
