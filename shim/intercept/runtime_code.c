#include "intercept/runtime_code.h"

enum { CALL = 0xe8, HELPER_SEARCHED = 32 };

const struct runtime_function *runtime_code_find(const struct runtime_code *code, const char *symbol) {
    for (size_t i = 0; i < code->count; i++) {
        if (strcmp(code->functions[i].symbol, symbol) == 0) return &code->functions[i];
    }
    return NULL;
}

/* From the instruction `movl $VERSION, (%rdi)`, or 0. */
static int major_stored_in(const uint8_t *code, size_t size) {
    static const uint8_t store[] = {0xc7, 0x07};
    int32_t version;
    for (size_t at = 0; at + sizeof store + sizeof version <= size; at++) {
        if (memcmp(code + at, store, sizeof store) != 0) continue;
        memcpy(&version, code + at + sizeof store, sizeof version);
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
    for (size_t at = 0; !major && at + 1 + sizeof(int32_t) <= query->size; at++) {
        uintptr_t callee = relative_target(query->entry + at + 1);
        if (query->entry[at] != CALL || !module_can_read(module, callee, HELPER_SEARCHED)) continue;
        major = major_stored_in((const uint8_t *)callee, HELPER_SEARCHED);
    }
    return major;
}
