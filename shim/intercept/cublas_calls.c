#include "intercept/cublas_calls.h"

#include "intercept/resolve.h"
#include "process/imports.h"
#include "process/loader.h"
#include "stack/known_libraries.h"
#include "state/operands.h"

/* X(name, depth, first input, second input, output), by the indices of the arguments. With a depth of 0 the inputs are
 * not read; the first argument, a handle, stands in for a function without one. */
#define PRODUCTS(X)                             \
    X(cublasSgemm_v2, 5, 7, 9, 12)              \
    X(cublasDgemm_v2, 5, 7, 9, 12)              \
    X(cublasCgemm_v2, 5, 7, 9, 12)              \
    X(cublasZgemm_v2, 5, 7, 9, 12)              \
    X(cublasHgemm, 5, 7, 9, 12)                 \
    X(cublasSgemmEx, 5, 7, 10, 14)              \
    X(cublasGemmEx, 5, 7, 10, 14)               \
    X(cublasSgemmStridedBatched, 5, 7, 10, 14)  \
    X(cublasDgemmStridedBatched, 5, 7, 10, 14)  \
    X(cublasHgemmStridedBatched, 5, 7, 10, 14)  \
    X(cublasGemmStridedBatchedEx, 5, 7, 11, 16) \
    X(cublasSgemv_v2, 3, 5, 7, 10)              \
    X(cublasDgemv_v2, 3, 5, 7, 10)              \
    X(cublasLtMatmul, 0, 3, 5, 10)

/* All take integers and pointers alone, and none more than these. */
#define EACH_WORD(X)                                                                                             \
    X(0), X(1), X(2), X(3), X(4), X(5), X(6), X(7), X(8), X(9), X(10), X(11), X(12), X(13), X(14), X(15), X(16), \
        X(17), X(18), X(19), X(20), X(21), X(22)
#define PARAMETER(index) uintptr_t word##index
#define ARGUMENT(index) word##index

typedef int product(EACH_WORD(PARAMETER));

#define X(name, depth, first, second, result)                                   \
    static product *real_##name;                                                \
    static int enter_##name(EACH_WORD(PARAMETER)) {                             \
        struct operands operands = {word##result, {word##first, word##second}}; \
        operands_of_call = (int)word##depth ? &operands : NULL;                 \
        int status = real_##name(EACH_WORD(ARGUMENT));                          \
        operands_of_call = NULL;                                                \
        return status;                                                          \
    }
PRODUCTS(X)
#undef X

static const struct row {
    const char *name;
    product *entry, **real;
} rows[] = {
#define X(name, ...) {#name, enter_##name, &real_##name},
    PRODUCTS(X)
#undef X
};

struct importer {
    const struct dynamic *dynamic;
    enum linking occasion;
};

/* What a slot that is not bound yet will reach. Null where that depends on how its module was loaded. */
static void *lazy_target(const struct importer *importer, const struct import *import) {
    const char *version = dynamic_version(importer->dynamic, import->symbol);
    if (resolve_before_us(import->name, version).address) return NULL;
    if (importer->occasion != LINKING_LOADED) return resolve_after_us(import->name, version).address;
    struct scope scope = scope_of(&importer->dynamic->module);
    void *local = scope.members ? scope_find(&scope, import->name, version).address : NULL;
    void *global = resolve_globally(import->name, version).address;
    if (scope.members) scope_free(&scope);
    return !global || global == local ? local : NULL;
}

/* A second copy of cuBLAS is left alone. */
static void bind_import(const struct import *import, void *data) {
    const struct importer *importer = data;
    const struct module *module = &importer->dynamic->module;
    if (import->symbol->st_shndx != SHN_UNDEF || import->type == RELOCATION_COPY ||
        !starts_with(import->name, "cublas"))
        return;
    for (const struct row *row = rows; row < rows + COUNT_OF(rows); row++) {
        if (strcmp(row->name, import->name) != 0 || module_is_ours(import->value)) continue;
        bool is_lazy = import->type == RELOCATION_JUMP_SLOT && module_holds(module, import->value);
        product *target = is_lazy ? lazy_target(importer, import) : (product *)import->value;
        struct module owner;
        if (!target || !module_at((uintptr_t)target, &owner) || !library_is(LIBRARY_ID_MATH, owner.name) ||
            (*row->real && *row->real != target))
            return;
        if (!*row->real && importer->occasion == LINKING_LOADED) loader_keep((uintptr_t)target);
        *row->real = target;
        imports_store(module, import, (const void *)&row->entry, sizeof row->entry);
    }
}

void cublas_calls_bind(const struct dynamic *dynamic, enum linking occasion) {
    if (!(library_traits(dynamic->module.name) & LIBRARY_NVIDIA))
        imports_each(dynamic, bind_import, &(struct importer){dynamic, occasion});
}
