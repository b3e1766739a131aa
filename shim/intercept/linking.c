#include "intercept/linking.h"

#include "intercept/exports.h"
#include "intercept/hooks.h"
#include "intercept/resolve.h"
#include "process/imports.h"
#include "process/loader.h"
#include "process/settings.h"

struct importer {
    const struct dynamic *dynamic;
    enum linking occasion;
    struct scope scope; /* read when it is first needed */
};

static void store(const struct importer *importer, const struct import *import, const void *target) {
    uintptr_t value = (uintptr_t)target + import->relocation->r_addend;
    imports_store(&importer->dynamic->module, import, &value, sizeof value);
}

/* A program that uses a library's variable has a copy of it, which the loader has filled from our export: with
 * nothing. */
static void fill_copy(const struct importer *importer, const struct import *import, const char *version) {
    struct definition original = resolve_after_us(import->name, version);
    size_t size = min_u64(original.size, import->symbol->st_size);
    const char *copy = import->slot;
    bool is_empty = size > 0 && copy[0] == 0 && memcmp(copy, copy + 1, size - 1) == 0;
    if (original.is_variable && is_empty) imports_store(&importer->dynamic->module, import, original.address, size);
}

/* Until its first call, such a slot leads back into its own module. */
static bool is_lazy(const struct importer *importer, const struct import *import) {
    return import->type == RELOCATION_JUMP_SLOT && module_holds(&importer->dynamic->module, import->value);
}

static void bind_to_definition(struct importer *importer, const struct import *import, const char *version,
                               const struct api_function *function) {
    const bool is_loaded = importer->occasion == LINKING_LOADED;
    if (is_loaded && !importer->scope.members) importer->scope = scope_of(&importer->dynamic->module);
    if (is_loaded && !importer->scope.members) return;
    struct definition global = (is_loaded ? resolve_globally : resolve_after_us)(import->name, version);
    struct definition local = scope_find(&importer->scope, import->name, version);
    struct definition found = global.address ? global : local;
    if (!found.address) { /* a call can still find one that is loaded later */
        bool is_weak = ELF64_ST_BIND(import->symbol->st_info) == STB_WEAK;
        if (is_weak && import->type != RELOCATION_JUMP_SLOT) store(importer, import, NULL);
        return;
    }
    const bool is_borrowed = is_loaded && found.address != local.address;
    if (is_borrowed && !resolve_after_us(import->name, version).address) loader_keep((uintptr_t)found.address);
    if (found.is_variable) return store(importer, import, found.address);
    if (importer->occasion == LINKING_EARLY) return;

    struct resolved target = resolve_target(function, found.address);
    const bool is_checked = target.function && !settings()->disable;
    if (is_borrowed && local.address && is_lazy(importer, import)) { /* RTLD_DEEPBIND would choose the local one */
        const struct hook *hook = target.function == function ? hooks_get(function, target.real, target.runtime) : NULL;
        if (hook) exports_bind_for_all(hook);
    } else {
        store(importer, import, is_checked ? hooks_wrap(target.function, target.real, target.runtime) : target.real);
    }
}

static void bind_import(const struct import *import, void *data) {
    struct importer *importer = data;
    const bool is_copy = import->type == RELOCATION_COPY;
    const bool is_ours = module_is_ours(import->value - import->relocation->r_addend);
    if (!is_ours && !is_copy && import->type != RELOCATION_JUMP_SLOT) return;
    if (!resolve_may_be_cuda(import->name)) return;
    const char *version = dynamic_version(importer->dynamic, import->symbol);
    const struct api_function *function = resolve_export(import->name, version);
    if (!function) return;
    if (is_copy) return fill_copy(importer, import, version);
    if (is_ours ? exports_function_at(import->value - import->relocation->r_addend) != NULL
                : is_lazy(importer, import) && !resolve_before_us(import->name, version).address) {
        bind_to_definition(importer, import, version, function);
    }
}

void linking_bind(const struct dynamic *dynamic, enum linking occasion) {
    struct importer importer = {.dynamic = dynamic, .occasion = occasion};
    imports_each(dynamic, bind_import, &importer);
    if (importer.scope.members) scope_free(&importer.scope);
}
