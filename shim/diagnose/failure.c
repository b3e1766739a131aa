#include "diagnose/failure.h"

#include <ctype.h>

#include "process/coverage.h"
#include "process/driver.h"
#include "state/contexts.h"
#include "state/driver_log.h"
#include "util/scratch.h"
#include "util/text.h"

void failure_capture(struct failure *failure) {
    stack_capture(&failure->stack);
    failure->python = python_capture();
}

void failure_ask_cuda(struct failure *failure) {
    const struct hook *hook = failure->call ? failure->call->hook : NULL;
    if (hook && hook->runtime.error_text) {
        size_t log_length = driver_log_length(); /* the runtime may call the driver */
        failure->text = hook->runtime.error_text(failure->code);
        bool needs_version = failure->code == CODE_NO_DRIVER || failure->code == CODE_CALL_TOO_NEW;
        if (needs_version && hook->runtime.version) hook->runtime.version(&failure->runtime_version);
        driver_log_rewind(log_length);
    } else if (DRIVER(cuGetErrorString, failure->code, &failure->text) != CODE_SUCCESS) {
        failure->text = NULL;
    }
    failure->context = contexts_current();
    failure->driver_log = hook ? driver_log_lines() : NULL;
}

/* For a driver that cannot even describe its error, as the toolkit's stub. */
static const char *words_of(const char *name) {
    struct text words = {0};
    for (name += starts_with(name, "CUDA_ERROR_") ? strlen("CUDA_ERROR_") : 0; *name; name++) {
        text_add(&words, "%c", *name == '_' ? ' ' : tolower((unsigned char)*name));
    }
    return text_chars(&words);
}

/* Without a call, the code is named as the program would know it. */
static const char *code_name(const struct failure *failure) {
    if (failure->call) return api_code_name(failure->call->hook->function, failure->code);
    bool has_runtime = coverage_has_layer(LAYER_STATIC_RUNTIME) || coverage_has_layer(LAYER_SHARED_RUNTIME);
    return api_code_name(&api_functions[has_runtime ? API_cudaFree_13 : API_cuInit_0], failure->code);
}

struct finding failure_finding(const struct failure *failure, enum kind kind) {
    struct finding finding = {
        .kind = kinds_name(kind),
        .severity = SEVERITY_ERROR,
        .driver_log = failure->driver_log,
        .gpu = contexts_gpu(failure->context),
    };
    if (failure->code != CODE_SUCCESS) {
        finding.error.code = failure->code;
        finding.error.name = code_name(failure);
        finding.error.text = failure->text ? failure->text : words_of(finding.error.name);
    }
    if (!failure->call) return finding;
    struct arg *args = scratch_alloc(ARGS_MAX * sizeof *args);
    finding.call = call_name(failure->call);
    finding.args = args;
    finding.arg_count = args ? args_decode(failure->call->hook->function, failure->call->args, args) : 0;
    return finding;
}

const char *failure_error_text(const struct finding *finding) {
    return scratch_printf("%s (%d), %s", finding->error.name, finding->error.code, finding->error.text);
}
