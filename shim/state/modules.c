#include "state/modules.h"

#include <stdlib.h>

#include "process/budget.h"
#include "process/driver.h"
#include "process/fork_guard.h"
#include "process/lock.h"
#include "process/module.h"
#include "state/contexts.h"
#include "state/kernels.h"
#include "state/links.h"
#include "state/needs.h"
#include "state/notices.h"
#include "util/map.h"

/* A handle of a module or a library. A library has a module in each context too. */
struct handle {
    LIST_ENTRY(handle) link; /* among all, or among those that were taken out */
    LIST_ENTRY(handle) link_of_code;
    void *value;
    struct module_code *code;
    const struct context *context;
    bool owns_code;
};

LIST_HEAD(handles, handle);

static struct handles handles;
static struct map by_value;

void modules_keep_copy(struct bytes image, bool is_linked, void *data) {
    struct module_code *code = data;
    code->has_ptx |= image_has_ptx(image, NULL, true);
    if (!needs.code || !image_has_ptx(image, NULL, false)) return;
    void *copy = budget_alloc(BUDGET_CODE, image.size);
    struct module_image *copies = copy ? realloc(code->copies, (code->copy_count + 1) * sizeof *copies) : NULL;
    if (!copies) {
        code->is_cut_short = true;
        return budget_free(BUDGET_CODE, copy, image.size);
    }
    code->copies = copies;
    copies[code->copy_count++] = (struct module_image){{memcpy(copy, image.start, image.size), image.size}, is_linked};
}

void modules_drop_copies(struct module_code *code) {
    for (size_t i = 0; i < code->copy_count; i++)
        budget_free(BUDGET_CODE, (void *)code->copies[i].bytes.start, code->copies[i].bytes.size);
    free(code->copies);
}

static void keep_with_links(struct bytes image, bool is_linked, void *code) {
    modules_keep_copy(image, is_linked, code);
    if (needs.code) links_each_input(image, modules_keep_copy, code);
}

static void read_image(struct module_code *code, const void *given, bool is_path) {
    struct module module;
    struct bytes file;
    if (is_path && bytes_map(&file, given) == 0) {
        keep_with_links(file, false, code);
        bytes_unmap(file);
    } else if (!is_path && module_at((uintptr_t)given, &module) &&
               (image_is_wrapper(given) || !module_can_write(&module, (uintptr_t)given))) {
        code->in_place = given;
    } else if (!is_path) {
        image_each(given, keep_with_links, code);
    }
}

static bool add_handle(struct handle handle) {
    struct handle *added = malloc(sizeof *added);
    lock_acquire();
    bool is_added = added && map_put(&by_value, (uintptr_t)handle.value, added);
    if (is_added) {
        *added = handle;
        LIST_INSERT_HEAD(&handles, added, link);
        LIST_INSERT_HEAD(&handle.code->handles, added, link_of_code);
    }
    lock_release();
    if (!is_added) free(added);
    return is_added;
}

static struct module_code *code_of(void *value) {
    lock_acquire();
    const struct handle *handle = map_get(&by_value, (uintptr_t)value);
    struct module_code *code = handle ? handle->code : NULL;
    lock_release();
    return code;
}

const struct module_code *modules_of_handle(void *handle) { return code_of(handle); }

int modules_on_load(struct call *call) {
    int result = call_real(call);
    struct module_code *code = result == CODE_SUCCESS ? calloc(1, sizeof *code) : NULL;
    if (!code) return result;
    read_image(code, call_pointer(call, 1), call->hook->variant & LOADS_FILE);
    code->context = call->hook->variant & LOADS_LIBRARY ? NULL : contexts_allocating();
    code->handle = *(void **)call_pointer(call, 0);
    if (add_handle((struct handle){.value = code->handle, code, code->context, true})) return result;
    modules_drop_copies(code);
    free(code);
    return result;
}

static void take(struct handle *handle, struct handles *taken) {
    if (map_get(&by_value, (uintptr_t)handle->value) == handle) map_take(&by_value, (uintptr_t)handle->value);
    LIST_REMOVE(handle, link);
    LIST_REMOVE(handle, link_of_code);
    LIST_INSERT_HEAD(taken, handle, link);
}

static void announce(enum notice_kind kind, const struct call *call, const struct handles *taken) {
    for (const struct handle *handle = LIST_FIRST(taken); handle; handle = LIST_NEXT(handle, link)) {
        if (handle->owns_code) notices_send(kind, &(struct notice){.call = call, .module = handle->code});
    }
}

static void drop(const struct call *call, const struct handles *taken) {
    announce(NOTICE_UNLOADED, call, taken);
    for (struct handle *next = LIST_FIRST(taken), *handle; (handle = next); free(handle)) {
        next = LIST_NEXT(handle, link);
        if (!handle->owns_code) continue;
        modules_drop_copies(handle->code);
        free(handle->code);
    }
}

/* Another thread can get the same handles before the call has returned, so they are forgotten first. */
int modules_on_unload(struct call *call) {
    struct handles taken = {0};
    kernels_forget_handles();
    lock_acquire();
    const struct module_code *code = code_of(call_pointer(call, 0));
    bool is_own = code && code->handle == call_pointer(call, 0);
    while (is_own && !LIST_EMPTY(&code->handles)) take(LIST_FIRST(&code->handles), &taken);
    lock_release();
    announce(NOTICE_UNLOADING, call, &taken);
    int result = call_real(call);
    drop(call, &taken);
    return result;
}

void modules_end_with(const struct call *call, const struct context *context) {
    struct handles taken = {0};
    lock_acquire();
    for (struct handle *next = LIST_FIRST(&handles), *handle; (handle = next);) {
        next = LIST_NEXT(handle, link);
        if (handle->context == context) take(handle, &taken);
    }
    lock_release();
    drop(call, &taken);
}

static void add_module_of(struct module_code *library, void *module) {
    if (library && code_of(module) != library)
        add_handle((struct handle){.value = module, library, contexts_allocating(), false});
}

int modules_on_get_module(struct call *call) {
    int result = call_real(call);
    if (result == CODE_SUCCESS) add_module_of(code_of(call_pointer(call, 1)), *(void **)call_pointer(call, 0));
    return result;
}

int modules_on_get_function(struct call *call) {
    int result = call_real(call);
    if (result == CODE_SUCCESS && needs.code) modules_find(call_pointer(call, 1), *(void **)call_pointer(call, 0));
    return result;
}

/* The driver does not say which library a module is of, so that is noted whenever a kernel shows it. */
const struct module_code *modules_find(void *handle, void *function) {
    void *library;
    void *module;
    bool has_module = DRIVER(cuFuncGetModule, &module, function) == CODE_SUCCESS;
    if (handle == function || DRIVER(cuKernelGetLibrary, &library, handle)) return has_module ? code_of(module) : NULL;
    struct module_code *code = code_of(library);
    if (has_module && needs.code) add_module_of(code, module);
    return code;
}

struct image_choice modules_choice(void *function) {
    int ptx = 0;
    int binary = 0;
    DRIVER(cuFuncGetAttribute, &ptx, KERNEL_PTX_TARGET, function);
    DRIVER(cuFuncGetAttribute, &binary, KERNEL_BINARY_TARGET, function);
    return (struct image_choice){(unsigned)ptx, (unsigned)binary};
}

/* The file can have been closed since. */
void modules_each_image(const struct module_code *code, image_visitor *visit, void *data) {
    if (code->in_place && module_at((uintptr_t)code->in_place, &(struct module){0}))
        image_each(code->in_place, visit, data);
    for (size_t i = 0; i < code->copy_count; i++) visit(code->copies[i].bytes, code->copies[i].is_linked, data);
}

struct search {
    struct image_choice choice;
    bool is_found;
};

static void look_for_ptx(struct bytes image, UNUSED bool is_linked, void *data) {
    struct search *search = data;
    search->is_found = search->is_found || image_has_ptx(image, &search->choice, true);
}

bool modules_have_ptx(void *handle, void *function) {
    const struct module_code *code = modules_find(handle, function);
    if (!code || !code->in_place) return code && code->has_ptx;
    struct search search = {modules_choice(function), false};
    modules_each_image(code, look_for_ptx, &search);
    return search.is_found;
}

static void forget(void) {
    LIST_INIT(&handles);
    by_value = (struct map){0};
}

IN_FORKED_CHILD(forget)
