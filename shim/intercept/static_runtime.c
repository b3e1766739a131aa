#include "intercept/static_runtime.h"

#include <stdlib.h>
#include <sys/auxv.h>

#include "arch/prologue.h"
#include "intercept/redirect.h"
#include "intercept/runtime_code.h"
#include "process/coverage.h"
#include "process/lock.h"
#include "process/settings.h"
#include "stack/libraries.h"

enum { RUNTIME_TLS_ALIGNMENT = 4096 };

static struct hooked {
    struct hooked *next;
    uintptr_t module_start;
    struct trampolines trampolines;
} * hooked; /* under the lock */

bool static_runtime_is_hooked(const struct module *module) {
    lock_acquire();
    const struct hooked *known = hooked;
    while (known && known->module_start != module->start) known = known->next;
    lock_release();
    return known != NULL;
}

/* The loader's lock is held, so no module comes or goes meanwhile. */
static void forget_unloaded(const struct module *arriving) {
    lock_acquire();
    for (struct hooked **link = &hooked; *link;) {
        struct hooked *known = *link;
        struct module now;
        if (module_at(known->module_start, &now) && now.start == known->module_start && now.start != arriving->start) {
            link = &known->next;
            continue;
        }
        *link = known->next;
        libraries_note_housekeeping(known->module_start, 0, 0);
        redirect_release(known->trampolines);
        free(known);
    }
    lock_release();
}

/* __cudaLaunchKernel is nothing but a jump to cudaLaunchKernel. */
static bool only_forwards(const struct runtime_function *found) {
    return found->symbol[0] == '_' && prologue_only_jumps(found->entry, found->size);
}

static size_t plan(const struct runtime_code *code, int major, struct redirect *redirects) {
    size_t count = 0;
    for (const struct runtime_function *found = code->functions; found < code->functions + code->count; found++) {
        struct redirect redirect = {api_find_symbol(found->symbol, major), found->entry,
                                    prologue_movable(found->entry, found->size)};
        if (!redirect.function || only_forwards(found)) continue;
        if (redirect.moved) {
            redirects[count++] = redirect;
        } else {
            coverage_add_gap("its first instructions are not known to be movable", "%s", found->symbol);
        }
    }
    return count;
}

static void *entry_of(const struct runtime_code *code, const char *symbol) {
    const struct runtime_function *found = runtime_code_find(code, symbol);
    return found ? found->entry : NULL;
}

static bool redirect_runtime(const struct module *module, const struct runtime_code *code, int major) {
    struct redirect *redirects = calloc(code->count, sizeof *redirects);
    struct hooked *added = calloc(1, sizeof *added);
    size_t count = redirects && added ? plan(code, major, redirects) : 0;
    struct runtime_queries queries = {entry_of(code, RUNTIME_ERROR_TEXT), entry_of(code, "cudaRuntimeGetVersion")};
    struct trampolines trampolines = count ? redirect_all(module, redirects, count, queries) : (struct trampolines){0};
    free(redirects);
    if (!trampolines.start) {
        free(added);
        return false;
    }
    lock_acquire();
    *added = (struct hooked){hooked, module->start, trampolines};
    hooked = added;
    libraries_note_housekeeping(module->start, code->housekeeping_start, code->housekeeping_end);
    lock_release();
    return true;
}

static void hook_runtime(const struct module *module, const struct runtime_code *code) {
    int major = runtime_code_major(code, module);
    if (major < API_OLDEST_MAJOR || major > API_NEWEST_MAJOR) {
        coverage_add_gap("this version of cudacheck does not know its version", "the static runtime");
    } else if (redirect_runtime(module, code, major)) {
        coverage_add_layer(LAYER_STATIC_RUNTIME);
    } else {
        coverage_add_gap("its code could not be changed", "the static runtime");
    }
}

/* Every runtime has a thread-local variable that is aligned to a page, and hardly any other code has. */
static bool may_hold_runtime(const struct module *module) {
    const Elf64_Phdr *segment = module_segment(module, PT_TLS);
    return segment && segment->p_align >= RUNTIME_TLS_ALIGNMENT;
}

static void hook_module(const struct module *module) {
    struct runtime_code *code = settings()->disable ? NULL : malloc(sizeof *code);
    if (!code) return;
    code->count = code->housekeeping_start = code->housekeeping_end = 0;
    runtime_code_from_symbols(code, module);
    if (!runtime_code_find(code, "cudaRuntimeGetVersion")) {
        code->count = 0;
        if (may_hold_runtime(module)) runtime_code_from_names(code, module);
    }
    if (code->count) hook_runtime(module, code);
    free(code);
}

ON_LOAD static void hook_program(void) {
    int saved_errno = errno;
    struct module program;
    if (module_at(getauxval(AT_PHDR), &program)) hook_module(&program);
    errno = saved_errno;
}

/* NVIDIA's libraries and the transports probe their runtime in ways that we could not tell from a bug. */
static bool is_left_alone(const char *name) {
    return module_is_runtime(name) || module_is_driver(name) || library_traits(name) & LIBRARY_VENDOR;
}

void static_runtime_hook_library(const struct module *library) {
    if (!may_hold_runtime(library)) return;
    forget_unloaded(library);
    if (!is_left_alone(library->name)) hook_module(library);
}
