#include "intercept/watched_calls.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "intercept/resolve.h"
#include "intercept/watched_wrappers.h"
#include "process/imports.h"
#include "process/watchpoints.h"
#include "stack/known_libraries.h"

/* The functions of other libraries by which the kernel gets memory for later. */
#define ASYNCHRONOUS "io_@(submit|uring_submit*|uring_enter*)"

#define BUFFER(name, writes, at, size, count) ROW(name, watched_buffer, writes, at, size, count)
#define VECTOR(name, writes) ROW(name, watched_vector, writes, 0, 0, 0)
#define MESSAGE(name, writes) ROW(name, watched_message, writes, 0, 0, 0)
#define POINTERS(name) ROW(name, watched_pointers, false, 0, 0, 0)
#define MASKED(name, at) ROW(name, watched_masked_wait, false, at, 0, 0)
#define OWN(name, wrapper) ROW(name, watched_##wrapper, false, 0, 0, 0)

enum {
#define ROW(name, ...) ROW_OF_##name,
#define PRINTS ROW
#include "intercept/watched_calls.def"
    ROW_COUNT
};

static struct watched_call rows[ROW_COUNT];

#define ROW(name, wrapper, ...)                                                                                 \
    static uintptr_t enter_##name(uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d, uintptr_t e, uintptr_t f, \
                                  uintptr_t g) {                                                                \
        return wrapper(&rows[ROW_OF_##name], (uintptr_t[WORDS]){a, b, c, d, e, f, g});                          \
    }
#define PRINTS(name, wrapper)
#include "intercept/watched_calls.def"

static struct watched_call rows[ROW_COUNT] = {
#define ROW(name, wrapper, ...) {#name, enter_##name, __VA_ARGS__, NULL},
#define PRINTS(name, wrapper) {#name, .entry = (any_function *)(void *)watched_##wrapper},
#include "intercept/watched_calls.def"
};

static int by_name(const void *name, const void *row) { return strcmp(name, ((const struct watched_call *)row)->name); }

static any_function *definition_of(const char *name, const char *version) {
    struct module ours;
    void *address = resolve_before_us(name, version).address;
    if (!address && module_at((uintptr_t)rows, &ours)) {
        struct dynamic dynamic = dynamic_of(&ours);
        address = dynamic_find(&dynamic, name, version).address;
    }
    return address ? address : resolve_after_us(name, version).address;
}

/* A slot that is not bound yet points into its own module. One that leads to another definition is left alone. */
static void bind_import(const struct import *import, void *data) {
    const struct dynamic *dynamic = data;
    if (import->symbol->st_shndx != SHN_UNDEF || import->type == RELOCATION_COPY) return;
    if (starts_with(import->name, "io_") && glob_matches(ASYNCHRONOUS, import->name) &&
        !(library_traits(dynamic->module.name) & LIBRARY_NVIDIA))
        watchpoints_give_up();
    struct watched_call *row = bsearch(import->name, rows, ROW_COUNT, sizeof *rows, by_name);
    if (!row) return;
    any_function *defined = definition_of(row->name, dynamic_version(dynamic, import->symbol));
    bool is_lazy = import->type == RELOCATION_JUMP_SLOT && module_holds(&dynamic->module, import->value);
    if (!defined || (row->real && row->real != defined) || (!is_lazy && import->value != (uintptr_t)defined)) return;
    row->real = defined;
    imports_store(&dynamic->module, import, (const void *)&row->entry, sizeof row->entry);
}

void watched_calls_bind(const struct dynamic *dynamic) {
    static atomic_bool has_started;
    if (!atomic_exchange(&has_started, true)) {
        watchpoints_start();
        watched_signals_start();
    }
    imports_each(dynamic, bind_import, (void *)dynamic);
}
