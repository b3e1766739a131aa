#include "report/stack_text.h"

#include <inttypes.h>
#include <limits.h>
#include <unistd.h>

#include "stack/names.h"
#include "util/scratch.h"

struct lines {
    struct text *text;
    const char *lead;
    size_t count;
    const struct stack *with_source; /* whose source goes under the first line, or null */
    bool omits_place;                /* the user's line, which has been given */
};

void stack_text_source(struct text *text, const struct stack *stack) {
    const struct python_stack *python = python_has_frames(stack->python) ? stack->python : NULL;
    if (!stack->source || !(python || stack->count)) return;
    int number = python ? python->frames[python_user_frame(python)]->line : stack->frames[0].line;
    text_add(text, "  %5d | %s", number, stack->source);
    text_end_line(text);
    if (!stack->source_is_newer) return;
    text_add(text, "  %5s | (the file is newer than the binary, so the line may have moved)", "");
    text_end_line(text);
}

static void add_line(struct lines *lines, const char *line) {
    if (lines->omits_place) {
        lines->omits_place = false;
        return;
    }
    text_add(lines->text, "  %*s%s", (int)strlen(lines->lead), lines->count ? "" : lines->lead, line);
    text_end_line(lines->text);
    if (lines->count++ == 0 && lines->with_source) stack_text_source(lines->text, lines->with_source);
}

const char *stack_text_path(const char *path) {
    char folder[PATH_MAX];
    bool inside = getcwd(folder, sizeof folder) && starts_with(path, folder) && path[strlen(folder)] == '/';
    return inside ? path + strlen(folder) + 1 : path;
}

static const char *frame_text(const struct frame *frame) {
    const char *where = frame->file     ? scratch_printf("%s:%d", stack_text_path(frame->file), frame->line)
                        : frame->module ? scratch_printf("%s+0x%" PRIxPTR, file_name_of(frame->module), frame->offset)
                                        : scratch_printf("0x%" PRIxPTR, frame->offset);
    return frame->function ? scratch_printf("%s (%s)", names_shortened(frame->function), where) : where;
}

static const char *first_frame_text(const struct stack *stack) {
    if (stack->count == 0) return "an unknown place";
    const char *frame = frame_text(&stack->frames[0]);
    return stack->library ? scratch_printf("%s, through %s", frame, names_shortened(stack->library)) : frame;
}

static void add_native(struct lines *lines, const struct stack *stack, size_t most) {
    add_line(lines, first_frame_text(stack));
    for (size_t i = 1; i < stack->count && i < most; i++) add_line(lines, frame_text(&stack->frames[i]));
    if (stack->count > most && most == STACK_TEXT_ALL)
        add_line(lines, scratch_printf("and %zu more", stack->count - most));
}

static const char *python_frame_text(const struct python_frame *frame) {
    const char *in_package = python_path_in_package(frame);
    const char *file = in_package ? in_package : stack_text_path(frame->file);
    return frame->line ? scratch_printf("%s (%s:%d)", frame->function, file, frame->line)
                       : scratch_printf("%s (%s)", frame->function, file);
}

static const char *folded_text(const struct python_frame *innermost, size_t count) {
    const char *path = python_path_in_package(innermost);
    const char *owner = path ? scratch_printf("%.*s", (int)strcspn(path, "/"), path) : "Python's library";
    return scratch_printf("[%s of %s]", text_counted(count, "frame", "frames"), owner);
}

static void add_python(struct lines *lines, const struct python_stack *stack, size_t most) {
    size_t user = python_user_frame(stack);
    size_t runner = python_runner_frame(stack);
    size_t at = user;
    while (at < stack->count && lines->count < most) {
        size_t end = at;
        while (at > user && end < stack->count && stack->frames[end]->origin == PYTHON_FRAMEWORK) end++;
        bool is_runners = at > user && runner < stack->count && end >= runner;
        if (is_runners) end = stack->count;
        const struct python_frame *frame = stack->frames[at];
        add_line(lines, is_runners ? scratch_printf("[%s of pytest]", text_counted(end - at, "frame", "frames"))
                        : end > at ? folded_text(frame, end - at)
                                   : python_frame_text(frame));
        at = max_u64(end, at + 1);
    }
    if (most != STACK_TEXT_ALL) return;
    if (at < stack->count) add_line(lines, scratch_printf("and %zu more", stack->count - at));
    if (user == 0) return;
    text_add(lines->text, "  through %s, the last in %s", folded_text(stack->frames[0], user),
             python_frame_text(stack->frames[0]));
    text_end_line(lines->text);
}

const char *stack_text_place(const struct stack *stack) {
    const struct python_stack *python = stack->python;
    return python_has_frames(python) ? python_frame_text(python->frames[python_user_frame(python)])
                                     : first_frame_text(stack);
}

static void add_stack(struct lines *lines, const struct stack *stack, size_t most) {
    if (!python_has_frames(stack->python)) {
        add_native(lines, stack, most);
        if (stack->why_no_python && !lines->count) lines->lead = "";
        if (stack->why_no_python) add_line(lines, stack->why_no_python);
        return;
    }
    add_python(lines, stack->python, most);
    if (most == STACK_TEXT_ALL && stack->count && stack->frames[0].file) {
        add_native(&(struct lines){lines->text, .lead = "in native code at "}, stack, 1);
    }
}

void stack_text(struct text *text, const char *lead, const struct stack *stack, size_t most) {
    add_stack(&(struct lines){text, lead, .with_source = stack}, stack, most);
}

void stack_text_callers(struct text *text, const struct stack *stack) {
    add_stack(&(struct lines){text, "called from ", .omits_place = true}, stack, STACK_TEXT_ALL);
}

const char *stack_text_advice(const struct stack *stack) {
    const char *why = stack->count ? stack->frames[0].why_no_line : NULL;
    return why ? scratch_printf("no line numbers: %s", why)
               : "for line numbers, compile with -g and do not strip the binary";
}
