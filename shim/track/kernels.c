#include "track/kernels.h"

#include <stdlib.h>

#include "core/coverage.h"
#include "core/driver.h"
#include "core/hash.h"
#include "core/lock.h"
#include "core/map.h"
#include "core/readable.h"
#include "core/settings.h"
#include "stack/names.h"

/* Those of NCCL, MSCCL, NVSHMEM, DeepEP and vLLM, and the one with which XLA holds a stream while it times others. */
#define COMMUNICATION_KERNELS "nccl*,msccl*,*nvshmem*,*deep_ep::*,*cross_device_reduce*,*::DelayKernel"

static const char NOTHING_SELECTED[] = "no kernel that was launched matches KERNELS";

static struct map by_name;

struct lookup {
    const char *symbol;
    uint64_t key;
    struct kernel *kernel;
};

/* The runtime passes a CUkernel where a CUfunction is declared, and each has its own function. */
static const char *symbol_of(void *handle) {
    const char *symbol = NULL;
    if (DRIVER(cuKernelGetName, &symbol, handle) != CODE_SUCCESS) DRIVER(cuFuncGetName, &symbol, handle);
    return symbol;
}

static bool is_selected(const char *function) {
    static bool any_selected;
    const char *globs = settings()->kernels;
    if (!globs) return true;
    if (!options_globs_match(globs, function)) {
        if (!any_selected) coverage_add_gap(NOTHING_SELECTED, "strict mode");
        return false;
    }
    coverage_close_gap(NOTHING_SELECTED);
    any_selected = true;
    return true;
}

static void find_or_add(void *data) {
    struct lookup *lookup = data;
    lookup->kernel = map_get(&by_name, lookup->key);
    if (lookup->kernel) return;
    const char *signature = lookup->symbol ? names_signature(lookup->symbol) : "";
    struct kernel *kernel = calloc(1, sizeof *kernel + strlen(signature) + 1);
    if (!kernel) return;
    memcpy(kernel->signature, signature, strlen(signature) + 1);
    kernel->selected = is_selected(names_function(signature));
    kernel->communicates = options_globs_match(COMMUNICATION_KERNELS, names_function(signature));
    map_put(&by_name, lookup->key, kernel);
    lookup->kernel = kernel;
}

struct kernel *kernels_get(void *handle) {
    if (!readable(handle, sizeof(void *))) return NULL;
    struct lookup lookup = {.symbol = symbol_of(handle)};
    lookup.key = lookup.symbol ? hash_text(HASH_START, lookup.symbol) : (uintptr_t)handle;
    lock_run(find_or_add, &lookup);
    return lookup.kernel;
}
