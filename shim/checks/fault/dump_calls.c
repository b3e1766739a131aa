#include "checks/fault/dump_calls.h"

#include "api/dump_abi.h"
#include "checks/fault/dump_config.h"
#include "checks/fault/dump_takeover.h"
#include "process/driver.h"
#include "state/contexts.h"

int dump_calls_on_attribute(struct op *op) {
    struct call *call = op->call;
    int code = op_next(op);
    const bool *value = call_pointer(call, 1);
    if (code != CODE_SUCCESS || !value || (int)call_word(call, 0) != DUMP_IS_ON || !*value) return code;
    dump_takeover_note_wish();
    dump_config_note_context(contexts_current());
    return code;
}

static bool asks_for_dumps(const struct call *call) {
    return args_named(call->hook->function, call->args, "flags") & CONTEXT_DUMPS;
}

int dump_calls_on_create(struct op *op) {
    if (op->context.kind == CONTEXT_PLAIN && asks_for_dumps(op->call)) dump_takeover_note_wish();
    int code = op_next(op);
    if (code == CODE_SUCCESS) dump_config_note_context(op->context.handle);
    return code;
}

int dump_calls_on_flags(struct op *op) {
    int code = op_next(op);
    if (code != CODE_SUCCESS || !asks_for_dumps(op->call)) return code;
    dump_takeover_note_wish();
    void *current = contexts_current();
    if (current) dump_config_note_context(current);
    return code;
}
