#include "report/finding_text.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <unistd.h>

#include "core/scratch.h"
#include "report/rank.h"
#include "stack/names.h"

enum { FRAMES_SHOWN = 12, SUSPECT_FRAMES_SHOWN = 2 };

static const char *relative_to_current_folder(const char *path) {
    char folder[PATH_MAX];
    bool inside = getcwd(folder, sizeof folder) && starts_with(path, folder) && path[strlen(folder)] == '/';
    return inside ? path + strlen(folder) + 1 : path;
}

static const char *frame_text(const struct frame *frame) {
    const char *where = frame->file     ? scratch_printf("%s:%d", relative_to_current_folder(frame->file), frame->line)
                        : frame->module ? scratch_printf("%s+0x%" PRIxPTR, file_name_of(frame->module), frame->offset)
                                        : scratch_printf("0x%" PRIxPTR, frame->offset);
    return frame->function ? scratch_printf("%s (%s)", names_shortened(frame->function), where) : where;
}

PRINTF_LIKE(2, 3) static void add_line(struct text *text, const char *format, ...) {
    va_list args;
    va_start(args, format);
    text_add(text, "  ");
    text_vadd(text, format, args);
    text_end_line(text);
    va_end(args);
}

/* The first frame follows `lead`, and its callers line up below it. */
static void add_stack(struct text *text, const char *lead, const struct stack *stack, size_t most) {
    const int width = (int)strlen(lead);
    if (stack->count == 0) add_line(text, "%san unknown place", lead);
    for (size_t i = 0; i < stack->count && i < most; i++) {
        bool through = i == 0 && stack->library;
        add_line(text, "%*s%s%s%s", width, i == 0 ? lead : "", frame_text(&stack->frames[i]),
                 through ? ", through " : "", through ? names_shortened(stack->library) : "");
    }
    if (stack->count > most && most == FRAMES_SHOWN) add_line(text, "%*sand %zu more", width, "", stack->count - most);
}

void finding_text_call(struct text *text, const char *name, const struct arg *args, size_t count) {
    text_add(text, "%s(", name);
    for (size_t i = 0; i < count; i++) {
        text_add(text, "%s%s=%s", i ? ", " : "", args[i].name, args_format(&args[i]).chars);
    }
    text_add(text, ")");
}

static const char *extent_text(const uint32_t extent[3]) {
    if (extent[0] == 0) return "?";
    if (extent[1] == 1 && extent[2] == 1) return scratch_printf("%u", extent[0]);
    return scratch_printf("(%u, %u, %u)", extent[0], extent[1], extent[2]);
}

static const char *stream_text(uintptr_t stream) {
    if ((void *)stream == STREAM_PER_THREAD) return "the per-thread stream";
    return stream == 0 || (void *)stream == STREAM_LEGACY ? "stream 0" : scratch_printf("stream 0x%" PRIxPTR, stream);
}

static void add_launch(struct text *text, const struct blamed_launch *launch, const char *indent, size_t frames) {
    const struct launch_shape *shape = &launch->shape;
    const char *shared = shape->shared_bytes ? scratch_printf(", %u", shape->shared_bytes) : "";
    const char *config = scratch_printf("<<<%s, %s%s>>>", extent_text(shape->grid), extent_text(shape->block), shared);
    const char *stream = stream_text(launch->stream);
    if (!launch->in_graph) {
        add_stack(text, scratch_printf("%slaunched %s on %s at ", indent, config, stream), &launch->stack, frames);
    } else if (launch->graph_stack.count == 0) {
        const char *lead = scratch_printf("%s%s in a graph launched on %s at ", indent, config, stream);
        add_stack(text, lead, &launch->stack, frames);
    } else {
        add_stack(text, scratch_printf("%s%s put into a graph at ", indent, config), &launch->stack, frames);
        add_stack(text, scratch_printf("%sgraph launched on %s at ", indent, stream), &launch->graph_stack, 1);
    }
}

static void add_launches(struct text *text, const struct finding *finding) {
    if (finding->certain || !finding->error.name) {
        add_launch(text, &finding->launches[0], "", FRAMES_SHOWN);
        return;
    }
    for (size_t i = 0; i < finding->launch_count; i++) {
        const char *kernel = finding->launches[i].kernel;
        add_line(text, "suspect: %s", kernel ? names_shortened(kernel) : "a kernel whose name is not known");
        add_launch(text, &finding->launches[i], "  ", SUSPECT_FRAMES_SHOWN);
    }
    if (finding->launches_omitted) add_line(text, "and %" PRIu64 " more", finding->launches_omitted);
}

static void add_call(struct text *text, const struct finding *finding) {
    bool is_cause = strcmp(finding->kind, "api-error") == 0;
    if (is_cause) {
        text_add(text, "  ");
        finding_text_call(text, finding->call, finding->args, finding->arg_count);
        text_end_line(text);
    }
    if (finding->kernel) add_line(text, "kernel %s", names_shortened(finding->kernel));
    const char *lead = is_cause ? "at " : scratch_printf("first seen by %s at ", finding->call);
    add_stack(text, lead, &finding->stack, finding->launch_count ? 1 : FRAMES_SHOWN);
}

static void add_headline(struct text *text, const struct finding *finding, bool color) {
    static const char colors[SEVERITY_COUNT][8] = {"\033[1;31m", "\033[1;33m", "\033[1;36m"};
    text_add(text, "cudacheck: ");
    if (color) text_append(text, colors[finding->severity], strlen(colors[finding->severity]));
    text_add(text, "%s:", severity_name(finding->severity));
    if (color) text_append(text, "\033[0m", strlen("\033[0m"));
    text_add(text, " %s", finding->message);
    text_end_line(text);
}

static void add_origin(struct text *text, const struct finding *finding) {
    text_add(text, "  in process %d (%s)", getpid(), program_invocation_short_name);
    if (rank_of_process() >= 0) text_add(text, ", rank %ld", rank_of_process());
    if (finding->gpu) text_add(text, ", GPU %d", finding->gpu->index);
    text_add(text, "; id %s", finding->id);
    text_end_line(text);
}

const char *finding_text(const struct finding *finding, struct text_style style) {
    struct text text = {0};
    add_headline(&text, finding, style.color);
    if (finding->launch_count) add_launches(&text, finding);
    if (finding->call && !finding->certain) add_call(&text, finding);
    for (const char *line = finding->driver_log; line && *line; line = strchr(line, '\n') + 1) {
        add_line(&text, "driver: %.*s", (int)strcspn(line, "\n"), line);
    }
    if (finding->hint) add_line(&text, "hint: %s", finding->hint);
    if (style.advise_on_lines) add_line(&text, "for line numbers, compile with -g and do not strip the binary");
    add_origin(&text, finding);
    return text_chars(&text);
}
