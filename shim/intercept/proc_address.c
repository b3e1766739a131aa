#include "intercept/proc_address.h"

#include "api/cuda_abi.h"
#include "intercept/hooks.h"
#include "process/coverage.h"

enum { NAME_AT, RESULT_AT, VERSION_AT, FLAGS_AT, STATUS_AT };

/* For a version that is newer than our tables, the name may stand for a function with other parameters. */
static bool is_as_we_know_it(const struct call *call, const void *found) {
    if ((int)call_word(call, VERSION_AT) <= API_NEWEST_VERSION) return true;
    void *known = NULL;
    struct api_args args = *call->args;
    args.integers[RESULT_AT] = (uintptr_t)&known;
    args.integers[VERSION_AT] = API_NEWEST_VERSION;
    args.integers[STATUS_AT] = 0;
    return call_with_args(call->hook->real, &args, 0) == CODE_SUCCESS && known == found;
}

/* A runtime asks for the thread's context or its device underneath most of its calls, and those are checked already. */
static bool is_runtimes_own_question(const struct call *call, const char *name) {
    const struct call *asker = call->outermost;
    return asker->hook->function->major != API_DRIVER && !strstr(call_name(asker), "EntryPoint") &&
           glob_matches("cuCtxGet@(Current|Device)", name);
}

int proc_address_on_get(struct call *call) {
    int code = call_real(call);
    const char *name = call_pointer(call, NAME_AT);
    void **result = call_pointer(call, RESULT_AT);
    if (code != CODE_SUCCESS || !name || !result || !*result) return code;
    if (strcmp(name, "cuGetExportTable") == 0) return code; /* NVIDIA's libraries check where its tables point */
    if (is_runtimes_own_question(call, name)) return code;

    bool per_thread = call_word(call, FLAGS_AT) & PROC_ADDRESS_PER_THREAD;
    const struct api_function *function = api_find_entry_point(name, (int)call_word(call, VERSION_AT), per_thread);
    if (function && is_as_we_know_it(call, *result)) {
        *result = hooks_wrap(function, *result, (struct runtime_queries){0});
    } else {
        coverage_add_gap("this version of cudacheck does not know its parameters", "%s", name);
    }
    return code;
}
