#include "checks/failure.h"

#include <ctype.h>

#include "core/driver.h"
#include "core/scratch.h"
#include "core/text.h"
#include "track/contexts.h"
#include "track/driver_log.h"

void failure_ask_cuda(struct failure *failure) {
    const struct hook *hook = failure->call->hook;
    if (hook->error_text) {
        size_t log_length = driver_log_length(); /* the runtime may call the driver */
        failure->text = hook->error_text(failure->code);
        driver_log_rewind(log_length);
    } else if (DRIVER(cuGetErrorString, failure->code, &failure->text) != CODE_SUCCESS) {
        failure->text = NULL;
    }
    failure->context = contexts_current();
    failure->driver_log = driver_log_lines();
}

/* For a driver that cannot even describe its error, as the toolkit's stub. */
static const char *words_of(const char *name) {
    struct text words = {0};
    for (name += starts_with(name, "CUDA_ERROR_") ? strlen("CUDA_ERROR_") : 0; *name; name++) {
        text_add(&words, "%c", *name == '_' ? ' ' : tolower((unsigned char)*name));
    }
    return text_chars(&words);
}

struct finding failure_finding(const struct failure *failure, const char *kind) {
    const struct api_function *function = failure->call->hook->function;
    const char *name = api_code_name(function, failure->code);
    struct arg *args = scratch_alloc(ARGS_MAX * sizeof *args);
    return (struct finding){
        .kind = kind,
        .severity = SEVERITY_ERROR,
        .call = api_call(function),
        .args = args,
        .arg_count = args ? args_decode(function, failure->call->args, args) : 0,
        .error = {failure->code, name, failure->text ? failure->text : words_of(name)},
        .driver_log = failure->driver_log,
        .gpu = contexts_gpu(failure->context),
    };
}

const char *failure_error_text(const struct finding *finding) {
    return scratch_printf("%s (%d), %s", finding->error.name, finding->error.code, finding->error.text);
}
