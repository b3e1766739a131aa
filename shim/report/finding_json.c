#include "report/finding_json.h"

#include <inttypes.h>
#include <math.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "report/identity.h"
#include "report/record.h"
#include "util/scratch.h"

static json_t *hex(uintptr_t value) { return json_string(scratch_printf("0x%" PRIxPTR, value)); }

static json_t *triple(const uint32_t values[3]) {
    json_t *array = json_array();
    for (int i = 0; i < 3; i++) json_array_append_new(array, json_integer(values[i]));
    return array;
}

static json_t *arg_json(const struct arg *arg) {
    if (arg->type == ARG_SIGNED) return json_integer((int64_t)arg->number);
    if (arg->type == ARG_UNSIGNED) return record_unsigned(arg->number);
    if (arg->type == ARG_DIM3) return triple(arg->dim3);
    if (arg->type == ARG_FLOAT && isfinite(arg->real)) return json_real(arg->real);
    return json_string(args_format(arg).chars);
}

static json_t *args_json(const struct finding *finding) {
    json_t *args = json_object();
    for (size_t i = 0; i < finding->arg_count; i++)
        record_set(args, finding->args[i].name, arg_json(&finding->args[i]));
    return args;
}

static json_t *stack_json(const struct stack *stack) {
    json_t *frames = stack->count ? json_array() : NULL;
    for (size_t i = 0; i < stack->count; i++) {
        const struct frame *frame = &stack->frames[i];
        json_t *object = json_object();
        record_set_text(object, "module", frame->module);
        record_set(object, "offset", hex(frame->offset));
        record_set_text(object, "function", frame->function);
        record_set_text(object, "file", frame->file);
        if (frame->file) record_set(object, "line", json_integer(frame->line));
        json_array_append_new(frames, object);
    }
    return frames;
}

static json_t *python_json(const struct python_stack *stack) {
    json_t *frames = python_has_frames(stack) ? json_array() : NULL;
    for (size_t i = 0; frames && i < stack->count; i++) {
        const struct python_frame *frame = stack->frames[i];
        json_t *object = json_object();
        record_set_text(object, "function", frame->function);
        record_set_text(object, "file", frame->file);
        if (frame->line) record_set(object, "line", json_integer(frame->line));
        if (frame->origin == PYTHON_FRAMEWORK) record_set(object, "framework", json_true());
        json_array_append_new(frames, object);
    }
    return frames;
}

static void set_stack(json_t *object, const struct stack *stack) {
    record_set(object, "stack", !stack->count && python_has_frames(stack->python) ? json_array() : stack_json(stack));
    record_set_text(object, "library", stack->library);
    record_set(object, "python", python_json(stack->python));
    record_set_text(object, "python_missing", stack->why_no_python);
    record_set_text(object, "source", stack->source);
    if (stack->source_is_newer) record_set(object, "source_is_newer", json_true());
}

static json_t *values_json(const struct blamed_launch *launch) {
    json_t *values = launch->arg_count ? json_array() : NULL;
    for (size_t i = 0; i < launch->arg_count; i++) json_array_append_new(values, arg_json(&launch->args[i]));
    return values;
}

static json_t *kernel_frame_json(const struct frame *frame, bool has_offsets) {
    json_t *object = json_object();
    record_set_text(object, "file", frame->file);
    if (frame->file) record_set(object, "line", json_integer(frame->line));
    record_set_text(object, "function", frame->function);
    if (frame->function && has_offsets) record_set(object, "offset", hex(frame->offset));
    return object;
}

static json_t *location_json(const struct kernel_location *location, bool has_offsets) {
    const struct stack *stack = &location->stack;
    const struct kernel_threads *threads = &location->threads;
    if (!stack->count && !threads->known) return NULL;
    json_t *object = stack->count ? kernel_frame_json(&stack->frames[0], has_offsets) : json_object();
    json_t *callers = stack->count > 1 ? json_array() : NULL;
    for (size_t i = 1; i < stack->count; i++)
        json_array_append_new(callers, kernel_frame_json(&stack->frames[i], has_offsets));
    record_set(object, "callers", callers);
    record_set_text(object, "library", stack->library);
    record_set_text(object, "source", location->stack.source);
    if (threads->known) record_set(object, "block", triple(threads->block));
    if (threads->known == KNOWN_THREAD) record_set(object, "thread", triple(threads->first));
    if (threads->known == KNOWN_WARP)
        record_set(object, "warp", json_pack("[oo]", triple(threads->first), triple(threads->last)));
    return object;
}

static json_t *dump_json(const struct dump_note *note) {
    if (!note->exception && !note->problem) return NULL;
    json_t *object = json_object();
    record_set_text(object, "exception", note->exception);
    record_set_text(object, "problem", note->problem);
    record_set_text(object, "file", note->file);
    record_set(object, "aborted", json_boolean(note->has_aborted));
    return object;
}

static json_t *access_json(const struct kernel_access *access) {
    return access->op
               ? json_pack("{sssssI}", "space", access->space, "op", access->op, "size", (json_int_t)access->size)
               : NULL;
}

static json_t *launches_json(const struct finding *finding) {
    json_t *launches = json_array();
    for (size_t i = 0; i < finding->launch_count; i++) {
        const struct blamed_launch *launch = &finding->launches[i];
        json_t *object = json_object();
        record_set_text(object, "kernel", launch->kernel);
        if (launch->shape.grid[0]) record_set(object, "grid", triple(launch->shape.grid));
        if (launch->shape.block[0]) record_set(object, "block", triple(launch->shape.block));
        if (launch->shape.shared_bytes) record_set(object, "shared_bytes", json_integer(launch->shape.shared_bytes));
        if (!launch->is_unseen) record_set(object, "stream", hex(launch->stream));
        record_set(object, "args", values_json(launch));
        if (launch->times > 1) record_set(object, "times", record_unsigned(launch->times));
        set_stack(object, &launch->stack);
        if (launch->in_graph) record_set(object, "in_graph", json_true());
        record_set(object, "graph_stack", stack_json(&launch->graph_stack));
        record_set(object, "graph_python", python_json(launch->graph_stack.python));
        record_set(object, "location",
                   location_json(&launch->location, !finding->access.op || finding->dump.exception));
        json_array_append_new(launches, object);
    }
    return launches;
}

static json_t *pointers_json(const struct finding *finding) {
    json_t *pointers = json_array();
    for (size_t i = 0; i < finding->pointer_count; i++) {
        const struct described_pointer *pointer = &finding->pointers[i];
        json_t *object = json_object();
        record_set_text(object, "name", pointer->name);
        record_set(object, "address", hex(pointer->address));
        record_set_text(object, "memory", pointer->memory);
        record_set_text(object, "text", pointer->text);
        if (pointer->size) record_set(object, "size", record_unsigned(pointer->size));
        if (pointer->size) record_set(object, "offset", record_unsigned(pointer->address - pointer->start));
        if (pointer->gpu >= 0) record_set(object, "gpu", json_integer(pointer->gpu));
        if (pointer->is_freed) record_set(object, "freed", json_true());
        json_array_append_new(pointers, object);
    }
    return pointers;
}

static json_t *related_json(const struct finding *finding) {
    json_t *places = json_array();
    for (const struct related *place = finding->related; place < finding->related + finding->related_count; place++) {
        json_t *object = json_object();
        record_set_text(object, "role", place->role);
        record_set_text(object, "text", place->lead);
        record_set_text(object, "pointer", place->pointer);
        if (place->bytes) record_set(object, "bytes", record_unsigned(place->bytes));
        set_stack(object, &place->stack);
        record_set(object, "location", location_json(&place->location, false));
        json_array_append_new(places, object);
    }
    return places;
}

static json_t *error_json(const struct finding *finding) {
    json_t *error = json_object();
    record_set(error, "code", json_integer(finding->error.code));
    record_set_text(error, "name", finding->error.name);
    record_set_text(error, "text", finding->error.text);
    return error;
}

static json_t *lines_json(const char *lines) {
    json_t *array = json_array();
    for (; *lines; lines = strchr(lines, '\n') + 1) {
        json_array_append_new(array, record_text(scratch_printf("%.*s", (int)strcspn(lines, "\n"), lines)));
    }
    return array;
}

static json_t *gpu_json(const struct gpu *gpu) {
    json_t *object = json_object();
    record_set(object, "index", json_integer(gpu->index));
    if (gpu->uuid[0]) record_set_text(object, "uuid", gpu->uuid);
    return object;
}

json_t *finding_json(const struct finding *finding, const char *type) {
    json_t *record = record_new(type);
    record_set(record, "pid", json_integer(finding->origin.pid));
    record_set_text(record, "id", finding->id);
    record_set_text(record, "place", identity_place_text(identity_place(finding)));
    record_set_text(record, "kind", finding->kind);
    record_set_text(record, "severity", severity_name(finding->severity));
    record_set_text(record, "cause", finding->cause);
    record_set_text(record, "likelihood", finding->likelihood);
    record_set_text(record, "message",
                    finding->why ? scratch_printf("%s: %s", finding->message, finding->why) : finding->message);
    if (finding->why) record_set_text(record, "headline", finding->message);
    record_set_text(record, "hint", finding->hint);
    if (finding->attempt) record_set(record, "attempt", record_unsigned(finding->attempt));
    record_set_text(record, "occasion", finding->occasion);
    record_set_text(record, "call", finding->call);
    if (finding->call) record_set(record, "args", args_json(finding));
    record_set_text(record, "kernel", finding->kernel);
    if (finding->error.name) record_set(record, "error", error_json(finding));
    if (finding->driver_log) record_set(record, "driver_log", lines_json(finding->driver_log));
    set_stack(record, &finding->stack);
    if (finding->launch_count) record_set(record, "launches", launches_json(finding));
    if (finding->launches_omitted) record_set(record, "launches_omitted", record_unsigned(finding->launches_omitted));
    if (finding->launch_count) record_set(record, "certain", json_boolean(finding->certain));
    if (finding->launches_later) record_set(record, "launches_later", record_unsigned(finding->launches_later));
    if (finding->history_overflowed) record_set(record, "history_overflowed", json_true());
    record_set(record, "access", access_json(&finding->access));
    record_set(record, "dump", dump_json(&finding->dump));
    record_set_text(record, "assertion", finding->assertion);
    if (finding->bytes) record_set(record, "bytes", record_unsigned(finding->bytes));
    record_set_text(record, "side", finding->side);
    if (finding->allocations) record_set(record, "blocks", record_unsigned(finding->allocations));
    if (finding->pointer_count) record_set(record, "pointers", pointers_json(finding));
    if (finding->related_count) record_set(record, "related", related_json(finding));
    if (finding->diagram) record_set(record, "diagram", lines_json(finding->diagram));
    if (finding->gpu) record_set(record, "gpu", gpu_json(finding->gpu));
    if (finding->origin.pid == getpid()) record_set(record, "tid", json_integer(syscall(SYS_gettid)));
    record_set(record, "time", record_time());
    record_set_text(record, "test", finding->origin.test);
    record_set_text(record, "earlier_test", finding->origin.earlier_test);
    return record;
}
