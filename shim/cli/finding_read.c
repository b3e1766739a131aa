#include "cli/finding_read.h"

#include <math.h>
#include <stdio.h>

#include "cli/fail.h"
#include "cli/fields.h"
#include "report/identity.h"
#include "util/scratch.h"
#include "util/text.h"

static void *room_for(const json_t *array, size_t item_size) {
    return must(scratch_alloc(json_array_size(array) * item_size));
}

static const char *text_or(const json_t *object, const char *field, const char *fallback) {
    return field_text(object, field) ? field_text(object, field) : fallback;
}

static void read_triple(const json_t *array, uint32_t values[3]) {
    for (size_t i = 0; i < 3; i++) values[i] = (uint32_t)json_integer_value(json_array_get(array, i));
}

static struct arg read_arg(const char *name, const json_t *value) {
    struct arg arg = {.type = ARG_OPAQUE};
    if (json_is_integer(value)) arg = (struct arg){.type = ARG_SIGNED, .number = (uint64_t)json_integer_value(value)};
    if (json_is_real(value)) arg = (struct arg){.type = ARG_FLOAT, .real = json_real_value(value)};
    if (json_is_string(value) && json_string_value(value)[0] != '{') {
        arg = (struct arg){.type = ARG_CONSTANT, .constant = json_string_value(value)};
    }
    if (json_is_array(value)) {
        arg.type = ARG_DIM3;
        read_triple(value, arg.dim3);
    }
    snprintf(arg.name, sizeof arg.name, "%s", name);
    return arg;
}

static const struct python_stack *read_python(json_t *frames) {
    if (json_array_size(frames) == 0) return NULL;
    struct python_stack *stack = must(scratch_alloc(sizeof *stack + json_array_size(frames) * sizeof(void *)));
    FOR_EACH_ITEM(item, frames) {
        const char *file = text_or(item, "file", "?");
        struct python_frame *frame = must(scratch_alloc(sizeof *frame + strlen(file) + 1));
        frame->function = text_or(item, "function", "?");
        frame->line = (int)field_number(item, "line");
        frame->origin = field_flag(item, "framework") ? PYTHON_FRAMEWORK : python_origin_of(file, frame->function);
        memcpy(frame->file, file, strlen(file) + 1);
        stack->frames[stack->count++] = frame;
    }
    return stack;
}

static struct frame read_frame(const json_t *item) {
    return (struct frame){.module = field_text(item, "module"),
                          .offset = field_number(item, "offset"),
                          .function = field_text(item, "function"),
                          .file = field_text(item, "file"),
                          .line = (int)field_number(item, "line")};
}

static struct stack read_frames(json_t *native, json_t *python) {
    struct stack stack = {.frames = room_for(native, sizeof *stack.frames), .python = read_python(python)};
    FOR_EACH_ITEM(item, native) stack.frames[stack.count++] = read_frame(item);
    return stack;
}

static struct stack read_stack(const json_t *object) {
    struct stack stack = read_frames(json_object_get(object, "stack"), json_object_get(object, "python"));
    stack.library = field_text(object, "library");
    stack.why_no_python = field_text(object, "python_missing");
    stack.source = field_text(object, "source");
    stack.source_is_newer = field_flag(object, "source_is_newer");
    return stack;
}

static struct kernel_location read_location(const json_t *object) {
    json_t *callers = json_object_get(object, "callers");
    const json_t *thread = json_object_get(object, "thread");
    const json_t *warp = json_object_get(object, "warp");
    struct kernel_location location = {.stack.library = field_text(object, "library"),
                                       .stack.source = field_text(object, "source")};
    struct stack *stack = &location.stack;
    stack->frames = must(scratch_alloc((1 + json_array_size(callers)) * sizeof *stack->frames));
    if (field_text(object, "file") || field_text(object, "function")) {
        stack->frames[stack->count++] = read_frame(object);
        FOR_EACH_ITEM(caller, callers) stack->frames[stack->count++] = read_frame(caller);
    }
    if (json_object_get(object, "block"))
        location.threads.known = thread ? KNOWN_THREAD : warp ? KNOWN_WARP : KNOWN_BLOCK;
    read_triple(json_object_get(object, "block"), location.threads.block);
    read_triple(thread ? thread : json_array_get(warp, 0), location.threads.first);
    read_triple(json_array_get(warp, 1), location.threads.last);
    return location;
}

static struct blamed_launch read_launch(const json_t *item) {
    json_t *values = json_object_get(item, "args");
    struct arg *args = room_for(values, sizeof *args);
    struct blamed_launch launch = {
        .kernel = field_text(item, "kernel"),
        .shape.shared_bytes = (uint32_t)field_number(item, "shared_bytes"),
        .stream = field_number(item, "stream"),
        .stack = read_stack(item),
        .graph_stack = read_frames(json_object_get(item, "graph_stack"), json_object_get(item, "graph_python")),
        .in_graph = field_flag(item, "in_graph"),
        .is_unseen = !json_object_get(item, "stream"),
        .times = max_u64(field_number(item, "times"), 1),
        .args = args,
        .location = read_location(json_object_get(item, "location")),
    };
    FOR_EACH_ITEM(value, values) args[launch.arg_count++] = read_arg("", value);
    read_triple(json_object_get(item, "grid"), launch.shape.grid);
    read_triple(json_object_get(item, "block"), launch.shape.block);
    return launch;
}

static void read_launches(struct finding *finding, const json_t *record) {
    json_t *launches = json_object_get(record, "launches");
    finding->launches = room_for(launches, sizeof *finding->launches);
    FOR_EACH_ITEM(item, launches) finding->launches[finding->launch_count++] = read_launch(item);
    finding->launches_omitted = field_number(record, "launches_omitted");
    finding->launches_later = field_number(record, "launches_later");
    finding->certain = field_flag(record, "certain") && finding->launch_count == 1;
    finding->history_overflowed = field_flag(record, "history_overflowed");
    const json_t *access = json_object_get(record, "access");
    finding->access = (struct kernel_access){text_or(access, "space", "unknown"), field_text(access, "op"),
                                             (uint32_t)field_number(access, "size")};
    const json_t *dump = json_object_get(record, "dump");
    finding->dump = (struct dump_note){field_text(dump, "exception"), field_text(dump, "problem"),
                                       field_text(dump, "file"), field_flag(dump, "aborted")};
}

static const char *read_lines(json_t *lines) {
    struct text text = {0};
    FOR_EACH_ITEM(line, lines) {
        text_add(&text, "%s", json_is_string(line) ? json_string_value(line) : "");
        text_end_line(&text);
    }
    return text.chars;
}

static void read_call(struct finding *finding, const json_t *record) {
    json_t *values = json_object_get(record, "args");
    const json_t *error = json_object_get(record, "error");
    struct arg *args = must(scratch_alloc(json_object_size(values) * sizeof *args));
    const char *name;
    json_t *value;
    json_object_foreach(values, name, value) args[finding->arg_count++] = read_arg(name, value);
    finding->args = args;
    finding->error.code = (int)field_number(error, "code");
    finding->error.name = field_text(error, "name");
    finding->error.text = field_text(error, "text");
    finding->driver_log = read_lines(json_object_get(record, "driver_log"));
}

static void read_story(struct finding *finding, const json_t *record) {
    struct described_pointer *pointers = room_for(json_object_get(record, "pointers"), sizeof *pointers);
    FOR_EACH_ITEM(item, json_object_get(record, "pointers")) {
        const char *brief =
            scratch_printf("%s, in %s memory", text_or(item, "address", "?"), text_or(item, "memory", "unknown"));
        pointers[finding->pointer_count++] =
            (struct described_pointer){.name = text_or(item, "name", "?"), .text = text_or(item, "text", brief)};
    }
    struct related *places = room_for(json_object_get(record, "related"), sizeof *places);
    FOR_EACH_ITEM(item, json_object_get(record, "related")) {
        struct related *place = &places[finding->related_count++];
        place->role = text_or(item, "role", "related");
        place->lead = text_or(item, "text", place->role);
        place->stack = read_stack(item);
        place->location = read_location(json_object_get(item, "location"));
        for (size_t i = 0; i < finding->pointer_count; i++) {
            if (field_is(item, "pointer", pointers[i].name)) place->pointer = pointers[i].name;
        }
    }
    finding->pointers = pointers;
    finding->related = places;
    finding->diagram = read_lines(json_object_get(record, "diagram"));
}

static void read_message(struct finding *finding, const json_t *record) {
    const char *headline = field_text(record, "headline");
    const char *lead = scratch_printf("%s: ", headline ? headline : "");
    finding->message = text_or(record, "message", finding->kind);
    if (!headline || !starts_with(finding->message, lead)) return;
    finding->why = finding->message + strlen(lead);
    finding->message = headline;
}

/* A severity that we do not know must not pass. */
static enum severity read_severity(const json_t *record) {
    if (field_is(record, "severity", severity_name(SEVERITY_NOTE))) return SEVERITY_NOTE;
    return field_is(record, "severity", severity_name(SEVERITY_WARNING)) ? SEVERITY_WARNING : SEVERITY_ERROR;
}

struct finding finding_read(const json_t *record) {
    struct finding finding = {
        .origin = {.pid = (long)field_number(record, "pid"),
                   .rank = field_index(record, "rank"),
                   .host = field_text(record, "host"),
                   .test = field_text(record, "test"),
                   .earlier_test = field_text(record, "earlier_test")},
        .kind = text_or(record, "kind", "unknown"),
        .severity = read_severity(record),
        .cause = field_text(record, "cause"),
        .likelihood = field_text(record, "likelihood"),
        .hint = field_text(record, "hint"),
        .occasion = field_text(record, "occasion"),
        .call = field_text(record, "call"),
        .kernel = field_text(record, "kernel"),
        .stack = read_stack(record),
        .side = field_text(record, "side"),
    };
    read_message(&finding, record);
    read_call(&finding, record);
    read_launches(&finding, record);
    read_story(&finding, record);
    if (json_object_get(record, "gpu")) {
        struct gpu *gpu = must(scratch_alloc(sizeof *gpu));
        gpu->index = (int)field_number(json_object_get(record, "gpu"), "index");
        finding.gpu = gpu;
    }
    const char *id = field_text(record, "id");
    if (id) snprintf(finding.id, sizeof finding.id, "%s", id);
    if (!id) identity_assign(&finding);
    return finding;
}

double finding_read_time(const json_t *record) {
    struct tm clock = {0};
    char *rest = strptime(text_or(record, "time", ""), "%Y-%m-%dT%H:%M:", &clock);
    if (!rest) return INFINITY;
    double seconds = strtod(rest, &rest);
    struct tm zone = {0};
    strptime(rest, "%z", &zone);
    return isfinite(seconds) ? (double)(timegm(&clock) - zone.tm_gmtoff) + seconds : INFINITY;
}
