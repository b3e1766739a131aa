#include "report/trace.h"

#include <sys/syscall.h>
#include <unistd.h>

#include "process/lock.h"
#include "report/finding_text.h"
#include "report/output.h"

struct traced {
    const struct call *call;
    int code;
};

static void write_line(void *data) {
    const struct traced *traced = data;
    const struct api_function *function = traced->call->hook->function;
    struct arg args[ARGS_MAX];
    struct text call = {0};
    finding_text_call(&call, api_call(function), args, args_decode(function, traced->call->args, args));
    output_message("trace: [%ld] %s = %s (%d)", syscall(SYS_gettid), text_chars(&call),
                   api_code_name(function, traced->code), traced->code);
}

void trace_call(const struct call *call, int code) { lock_run(write_line, &(struct traced){call, code}); }
