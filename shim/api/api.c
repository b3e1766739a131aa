#include "api/api.h"

#include <stdio.h>
#include <string.h>

static const struct function_text {
#define FUNCTION(symbol, call, major, ...)          \
    char symbol##_##major##_symbol[sizeof #symbol]; \
    char symbol##_##major##_call[sizeof #call];
#include "api/functions.def"
#undef FUNCTION
} function_text = {
#define FUNCTION(symbol, call, ...) #symbol, #call,
#include "api/functions.def"
#undef FUNCTION
};

const struct api_function api_functions[API_COUNT] = {
#define AT(field) offsetof(struct function_text, field)
#define FUNCTION(symbol, call, major, since, ...) \
    {AT(symbol##_##major##_symbol), AT(symbol##_##major##_call), since, major},
#include "api/functions.def"
#undef FUNCTION
};

static const struct constant {
    char type[44];
    int value;
    char name[96];
} constants[] = {
#define ENUM(type, value, constant) {#type, value, #constant},
#include "api/enums.def"
#undef ENUM
};

const char *api_symbol(const struct api_function *function) {
    return (const char *)&function_text + function->symbol_at;
}

const char *api_call(const struct api_function *function) { return (const char *)&function_text + function->call_at; }

bool api_is_per_thread(const struct api_function *function) { return strstr(api_symbol(function), "_pt") != NULL; }

/* The rows of one call. */
struct family {
    const struct api_function *first, *end;
};

static struct family family_of(const char *symbol) {
    char call[96];
    symbol += strspn(symbol, "_");
    snprintf(call, sizeof call, "%.*s", (int)strcspn(symbol, "_"), symbol);

    size_t low = 0;
    for (size_t high = API_COUNT; low < high;) {
        size_t middle = (low + high) / 2;
        if (strcmp(api_call(&api_functions[middle]), call) < 0) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    size_t end = low;
    while (end < API_COUNT && strcmp(api_call(&api_functions[end]), call) == 0) end++;
    return (struct family){api_functions + low, api_functions + end};
}

bool api_is_call(const char *name) {
    struct family family = family_of(name);
    return family.first < family.end && strcmp(api_call(family.first), name) == 0;
}

const struct api_function *api_find_symbol(const char *symbol, int major) {
    struct family family = family_of(symbol);
    for (const struct api_function *row = family.first; row < family.end; row++) {
        if (row->major == major && strcmp(api_symbol(row), symbol) == 0) return row;
    }
    return NULL;
}

bool api_is_runtime_symbol(const char *symbol) {
    for (int major = API_OLDEST_MAJOR; major <= API_NEWEST_MAJOR; major++) {
        if (api_find_symbol(symbol, major)) return true;
    }
    return false;
}

const struct api_function *api_find_entry_point(const char *name, int version, bool per_thread) {
    const struct api_function *newest[2] = {NULL, NULL}; /* for the legacy stream and for the per-thread one */
    struct family family = family_of(name);
    for (const struct api_function *row = family.first; row < family.end; row++) {
        bool named = strncmp(api_symbol(row), name, strlen(name)) == 0;
        if (row->major != API_DRIVER || row->since > version || !named) continue;
        const struct api_function **best = &newest[api_is_per_thread(row)];
        if (!*best || row->since > (*best)->since) *best = row;
    }
    return newest[1] && (per_thread || strstr(name, "_pt")) ? newest[1] : newest[0];
}

const char *api_constant(const char *type, int value) {
    for (size_t i = 0; i < sizeof constants / sizeof *constants; i++) {
        if (constants[i].value == value && strcmp(constants[i].type, type) == 0) return constants[i].name;
    }
    return NULL;
}

const char *api_code_name(const struct api_function *function, int code) {
    const char *name = api_constant(function->major == API_DRIVER ? "CUresult" : "cudaError", code);
    return name ? name : API_UNKNOWN_CODE;
}

const char *api_next_error_name(size_t *position) {
    while (*position < sizeof constants / sizeof *constants) {
        const struct constant *constant = &constants[(*position)++];
        bool is_code = strcmp(constant->type, "CUresult") == 0 || strcmp(constant->type, "cudaError") == 0;
        if (is_code && constant->value != 0) return constant->name;
    }
    return NULL;
}

bool api_waits_for_frame(const char *call) {
    return strstr(call, "EGLStreamConsumerAcquireFrame") || strstr(call, "EGLStreamProducerReturnFrame");
}

bool api_code_is_sticky(int code) {
    static const int sticky[] = {700, 702, 710, 714, 715, 716, 717, 718, 719, 721};
    for (size_t i = 0; i < sizeof sticky / sizeof *sticky; i++) {
        if (code == sticky[i]) return true;
    }
    return api_code_outside_cause(code) != NULL;
}

bool api_call_has_faulted(const struct api_function *function, int code) {
    return api_code_is_sticky(code) && !(code == API_CODE_TIMEOUT && api_waits_for_frame(api_call(function)));
}

bool api_code_is_from_kernel(int code) { return code == 710 || (code >= 714 && code <= 718) || code == 721; }

const char *api_code_outside_cause(int code) {
    if (code == 214 || code == 220) return "this error comes from the hardware; nvidia-smi -q tells more";
    if (code == 226) {
        return "this error comes from an invalid access to a peer GPU's memory over NVLink, or from the hardware; "
               "check the pointers that lead to other GPUs, and then nvidia-smi -q";
    }
    if (code == 810) return "the MPS server ended this process's work; its log tells why";
    return code == 911 ? "this error comes from another device, whose signal the GPU waited for" : NULL;
}
