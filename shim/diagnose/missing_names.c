/* A kernel or a variable that a module or a library does not have by that name. */
#include <stdlib.h>

#include "diagnose/bad_handles.h"
#include "diagnose/explainers.h"
#include "process/driver.h"
#include "process/lock.h"
#include "process/peek.h"
#include "stack/names.h"
#include "state/kernels.h"
#include "util/text.h"

enum { NAMES_LISTED = 3, NAME_BYTES = 256 };

struct search {
    const char *wanted;
    const char **symbols; /* from malloc */
    unsigned count;
    const char *match; /* the first whose name in the source is the one wanted */
    struct phrase signature, listed;
};

static bool list_kernels(const struct handle_record *code, struct search *search) {
    void *handle = (void *)code->value;
    bool is_library = code->kind == HANDLE_LIBRARY;
    unsigned count = 0;
    if (is_library ? DRIVER(cuLibraryGetKernelCount, &count, handle) : DRIVER(cuModuleGetFunctionCount, &count, handle))
        return false;
    void **kernels = calloc(count + 1, sizeof *kernels);
    search->symbols = calloc(count + 1, sizeof *search->symbols);
    int result = !kernels || !search->symbols ? CODE_OUT_OF_MEMORY
                 : !count                     ? CODE_SUCCESS
                 : is_library                 ? DRIVER(cuLibraryEnumerateKernels, kernels, count, handle)
                                              : DRIVER(cuModuleEnumerateFunctions, kernels, count, handle);
    for (unsigned i = 0; result == CODE_SUCCESS && i < count; i++) {
        search->symbols[i] = kernels_symbol(kernels[i]);
        if (!search->symbols[i]) result = CODE_NOT_FOUND;
    }
    free(kernels);
    search->count = result == CODE_SUCCESS ? count : 0;
    return result == CODE_SUCCESS;
}

static void compare_names(void *data) {
    struct search *search = data;
    struct text listed = {0};
    for (unsigned i = 0; i < search->count && !search->match; i++) {
        const char *symbol = search->symbols[i];
        if (i < NAMES_LISTED) text_add(&listed, "%s%s", i ? ", " : ": ", symbol);
        if (!strstr(symbol, names_identifier(search->wanted))) continue;
        const char *function = names_function(names_signature(symbol));
        if (strcmp(function, search->wanted) != 0 && strcmp(names_identifier(function), search->wanted) != 0) continue;
        search->match = symbol;
        search->signature = phrase("%s", names_shortened(names_signature(symbol)));
    }
    search->listed = phrase("%s%s", text_chars(&listed), search->count > NAMES_LISTED ? " and more" : "");
}

static bool explain_kernel(const char *code, const struct search *search, bool is_listed,
                           struct explanation *explanation) {
    if (search->match) {
        explain_as(explanation, CAUSE_NAME_NOT_FOUND,
                   "%s has the kernel %s, but under its mangled name, and not as \"%s\"", code, search->signature.chars,
                   search->wanted);
        return explain_hint(
            explanation, "ask for \"%s\", or declare the kernel extern \"C\"; for a template, use nvrtcGetLoweredName",
            search->match);
    }
    explain_as(explanation, CAUSE_NAME_NOT_FOUND, "%s has no kernel \"%s\"%s", code, search->wanted,
               is_listed ? phrase("; it has %u%s", search->count, search->listed.chars).chars : "");
    return explain_hint(explanation,
                        "check the spelling; a C++ kernel has a mangled name, and a template must be instantiated");
}

static bool explain_variable(const char *code, const struct search *search, struct explanation *explanation) {
    explain_as(explanation, CAUSE_NAME_NOT_FOUND, "%s has no variable \"%s\"%s", code, search->wanted,
               search->match ? ", but a kernel of that name" : "");
    return explain_hint(explanation, "%s",
                        search->match ? "get a kernel with cuModuleGetFunction or cuLibraryGetKernel"
                                      : "one in a namespace has a mangled name, and a static one that is not used is "
                                        "dropped; cuobjdump -symbols lists them");
}

bool explain_missing_name(const struct failed_call *failed, struct explanation *explanation) {
    char wanted[NAME_BYTES];
    struct handle_record code;
    uintptr_t name = failed_word(failed, "name");
    for (size_t i = 0; i == 0 || wanted[i - 1]; i++) {
        if (i == sizeof wanted || !peek(&wanted[i], name + i, 1)) return false;
    }
    if (!failed_handle(failed, "hmod", HANDLE_MODULE, &code) &&
        !failed_handle(failed, "library", HANDLE_LIBRARY, &code))
        return false;
    struct search search = {.wanted = wanted};
    bool is_listed = list_kernels(&code, &search);
    lock_run(compare_names, &search);
    bool wants_kernel = failed_is(failed, "*Get@(Function|Kernel)");
    bool is_there = wants_kernel && search.match && strcmp(search.match, wanted) == 0;
    bool is_explained = !is_there && (failed->code == CODE_NOT_FOUND || search.match);
    if (is_explained && wants_kernel)
        explain_kernel(explain_handle(explanation, &code).chars, &search, is_listed, explanation);
    if (is_explained && !wants_kernel) explain_variable(explain_handle(explanation, &code).chars, &search, explanation);
    free(search.symbols);
    return is_explained;
}
