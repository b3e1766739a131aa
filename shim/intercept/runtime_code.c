#include "intercept/runtime_code.h"

#include "arch/instruction.h"

enum { HELPER_SEARCHED = 32 };

const struct runtime_function *runtime_code_find(const struct runtime_code *code, const char *symbol) {
    for (size_t i = 0; i < code->count; i++) {
        if (strcmp(code->functions[i].symbol, symbol) == 0) return &code->functions[i];
    }
    return NULL;
}

/* From the instruction that stores the version through the function's argument, or 0. */
static int major_stored_in(const uint8_t *code, size_t size) {
    for (size_t at = 0; at < size; at += INSTRUCTION_ALIGNMENT) {
        int32_t version = instruction_stored_constant(code + at, size - at);
        if (version >= 9000 && version < 30000 && version % 10 == 0 && version % 1000 < 200) return version / 1000;
    }
    return 0;
}

/* Asking the runtime would load the driver before the program does, so this finds the answer in the code: in
 * cudaRuntimeGetVersion, or at the start of a function that it calls. */
int runtime_code_major(const struct runtime_code *code, const struct module *module) {
    const struct runtime_function *query = runtime_code_find(code, "cudaRuntimeGetVersion");
    if (!query) return 0;
    int major = major_stored_in(query->entry, query->size);
    for (size_t at = 0; !major && at < query->size; at += INSTRUCTION_ALIGNMENT) {
        uintptr_t callee = instruction_call_target(query->entry + at, query->size - at);
        if (!callee || !module_can_read(module, callee, HELPER_SEARCHED)) continue;
        major = major_stored_in((const uint8_t *)callee, HELPER_SEARCHED);
    }
    return major;
}
