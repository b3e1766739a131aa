/* The way in for a runtime that is linked into the program, as nvcc does by default: its functions are found in the
 * symbol table and redirected. */
#include <stdlib.h>
#include <sys/auxv.h>

#include "core/coverage.h"
#include "core/module.h"
#include "core/settings.h"
#include "intercept/elf_file.h"
#include "intercept/prologue.h"
#include "intercept/redirect.h"

struct runtime {
    const struct elf_file *file;
    uintptr_t bias;
    const Elf64_Sym *get_version;
    const Elf64_Sym *get_error_string;
    uintptr_t lowest; /* of its functions, without the bias */
};

static const char *cuda_name(const struct elf_file *file, const Elf64_Sym *symbol) {
    const char *name = elf_file_function_name(file, symbol);
    return name && (starts_with(name, "cuda") || starts_with(name, "__cudaLaunchKernel")) ? name : NULL;
}

static void survey(struct runtime *runtime) {
    const struct elf_file *file = runtime->file;
    runtime->lowest = UINTPTR_MAX;
    for (const Elf64_Sym *symbol = file->symbols; symbol < file->symbols + file->symbol_count; symbol++) {
        const char *name = cuda_name(file, symbol);
        if (!name) continue;
        if (strcmp(name, "cudaRuntimeGetVersion") == 0) runtime->get_version = symbol;
        if (strcmp(name, "cudaGetErrorString") == 0) runtime->get_error_string = symbol;
        if (symbol->st_value < runtime->lowest && api_is_call(name + strspn(name, "_"))) {
            runtime->lowest = symbol->st_value;
        }
    }
}

/* Signatures differ between majors. Asking the runtime would load the driver before the program does, so this finds
 * the answer's instruction, `movl $VERSION, (%rdi)`, which lies before the public function or in it. */
static int find_major(const struct runtime *runtime) {
    Elf64_Sym range = *runtime->get_version;
    range.st_size += range.st_value - runtime->lowest;
    range.st_value = runtime->lowest;
    const uint8_t *code = elf_file_code(runtime->file, &range);
    static const uint8_t store[] = {0xc7, 0x07};
    int32_t version;
    for (size_t at = range.st_size; code && at-- > 0;) {
        if (at + sizeof store + sizeof version > range.st_size || memcmp(code + at, store, sizeof store) != 0) continue;
        memcpy(&version, code + at + sizeof store, sizeof version);
        if (version >= 9000 && version < 30000 && version % 10 == 0 && version % 1000 < 200) return version / 1000;
    }
    return 0;
}

/* __cudaLaunchKernel is nothing but a jump to cudaLaunchKernel, at most after making and dropping a frame. */
static bool only_forwards(const char *name, const uint8_t *code, size_t size) {
    static const uint8_t empty_frame[] = {0x55, 0x48, 0x89, 0xe5, 0x5d};
    bool has_frame = size > sizeof empty_frame && memcmp(code, empty_frame, sizeof empty_frame) == 0;
    return name[0] == '_' && code[has_frame ? sizeof empty_frame : 0] == 0xe9;
}

static size_t plan(const struct runtime *runtime, int major, struct redirect *redirects) {
    const struct elf_file *file = runtime->file;
    size_t count = 0;
    for (const Elf64_Sym *symbol = file->symbols; symbol < file->symbols + file->symbol_count; symbol++) {
        const char *name = cuda_name(file, symbol);
        const struct api_function *function = name ? api_find_symbol(name, major) : NULL;
        const uint8_t *code = function && symbol->st_size ? elf_file_code(file, symbol) : NULL;
        if (!code || count == API_COUNT || only_forwards(name, code, symbol->st_size)) continue;

        struct redirect redirect = {function, (uint8_t *)runtime->bias + symbol->st_value,
                                    prologue_movable(code, symbol->st_size)};
        if (redirect.moved == 0) {
            coverage_add_gap("its first instructions are not known to be movable", "%s", name);
        } else if (memcmp(redirect.entry, code, redirect.moved) != 0) {
            coverage_add_gap("a debugger or another tool has changed its code", "%s", name);
        } else {
            redirects[count++] = redirect;
        }
    }
    return count;
}

static void *address_of(const struct runtime *runtime, const Elf64_Sym *symbol) {
    return symbol ? (void *)(runtime->bias + symbol->st_value) : NULL;
}

static void hook_runtime(const struct runtime *runtime) {
    int major = find_major(runtime);
    if (major < API_OLDEST_MAJOR || major > API_NEWEST_MAJOR) {
        coverage_add_gap("this version of cudacheck does not know its version", "the static runtime");
        return;
    }
    struct redirect *redirects = calloc(API_COUNT, sizeof *redirects);
    size_t count = redirects ? plan(runtime, major, redirects) : 0;
    struct runtime_queries queries = {address_of(runtime, runtime->get_error_string),
                                      address_of(runtime, runtime->get_version)};
    if (count > 0 && redirect_all(redirects, count, queries)) {
        coverage_add_layer(LAYER_STATIC_RUNTIME);
    } else {
        coverage_add_gap("its code could not be changed", "the static runtime");
    }
    free(redirects);
}

ON_LOAD static void hook_static_runtime(void) {
    int saved_errno = errno;
    struct elf_file file;
    struct module program;
    if (!settings()->disable && module_at(getauxval(AT_PHDR), &program) && elf_file_open(&file, "/proc/self/exe")) {
        struct runtime runtime = {.file = &file, .bias = program.bias};
        survey(&runtime);
        if (runtime.get_version) hook_runtime(&runtime);
        elf_file_close(&file);
    }
    errno = saved_errno;
}
