#include "report/finding_text.h"

#include <inttypes.h>

#include "report/dump_text.h"
#include "report/stack_text.h"
#include "stack/names.h"
#include "util/scratch.h"

enum { SUSPECTS_SHOWN = 8, SUSPECT_FRAMES_SHOWN = 2, RELATED_FRAMES_SHOWN = 3, ARGUMENTS_SHOWN = 12 };

void finding_text_line(struct text *text, const char *format, ...) {
    va_list args;
    va_start(args, format);
    text_add(text, "  ");
    text_vadd(text, format, args);
    text_end_line(text);
    va_end(args);
}

void finding_text_call(struct text *text, const char *name, const struct arg *args, size_t count) {
    text_add(text, "%s(", name);
    for (size_t i = 0; i < count; i++) {
        text_add(text, "%s%s=%s", i ? ", " : "", args[i].name, args_format(&args[i]).chars);
    }
    text_add(text, ")");
}

static const char *extent_text(const uint32_t extent[3]) {
    return extent[0] ? scratch_printf("%s", args_format_extent(extent).chars) : "?";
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
    if (launch->is_unseen) {
        finding_text_line(text, "%sits launch was not seen, or is no longer in the history", indent);
    } else if (!launch->in_graph) {
        stack_text(text, scratch_printf("%slaunched %s on %s at ", indent, config, stream), &launch->stack, frames);
    } else if (launch->graph_stack.count == 0) {
        const char *lead = scratch_printf("%s%s in a graph launched on %s at ", indent, config, stream);
        stack_text(text, lead, &launch->stack, frames);
    } else {
        stack_text(text, scratch_printf("%s%s put into a graph at ", indent, config), &launch->stack, frames);
        stack_text(text, scratch_printf("%sgraph launched on %s at ", indent, stream), &launch->graph_stack, 1);
    }
}

static void add_arguments(struct text *text, const struct blamed_launch *launch) {
    if (launch->times > 1) finding_text_line(text, "it is one of %" PRIu64 " equal launches from there", launch->times);
    size_t opaque = 0;
    while (opaque < launch->arg_count && launch->args[opaque].type == ARG_OPAQUE) opaque++;
    if (opaque == launch->arg_count) return;
    text_add(text, "  with arguments (");
    for (size_t i = 0; i < launch->arg_count && i < ARGUMENTS_SHOWN; i++) {
        text_add(text, "%s%s", i ? ", " : "", args_format(&launch->args[i]).chars);
    }
    text_add(text, "%s)", launch->arg_count > ARGUMENTS_SHOWN ? ", ..." : "");
    text_end_line(text);
}

static void add_launches(struct text *text, const struct finding *finding) {
    if (finding->certain || finding->severity == SEVERITY_NOTE) {
        add_launch(text, &finding->launches[0], "", STACK_TEXT_ALL);
        if (finding->certain) add_arguments(text, &finding->launches[0]);
        return;
    }
    uint64_t unshown = finding->launches_omitted + finding->launch_count;
    for (size_t i = 0; i < finding->launch_count && i < SUSPECTS_SHOWN; i++) {
        const struct blamed_launch *launch = &finding->launches[i];
        const char *unnamed = launch->in_graph ? "kernels that cannot be listed" : "a kernel whose name is not known";
        finding_text_line(text, "suspect: %s%s", launch->kernel ? names_shortened(launch->kernel) : unnamed,
                          launch->times > 1 ? scratch_printf(", %" PRIu64 " times", launch->times) : "");
        add_launch(text, launch, "  ", SUSPECT_FRAMES_SHOWN);
        unshown -= launch->times;
    }
    if (unshown) finding_text_line(text, "and %" PRIu64 " more", unshown);
}

/* In sync mode the launch itself sees its fault. */
static bool is_seen_by_its_launch(const struct finding *finding) {
    if (!finding->certain || !strstr(finding->call, "Launch") || finding->launches_later) return false;
    const struct blamed_launch *launch = &finding->launches[0];
    const struct stack *own = launch->graph_stack.count ? &launch->graph_stack : &launch->stack;
    const struct stack *seen = &finding->stack;
    return own->count && seen->count && own->frames[0].offset == seen->frames[0].offset &&
           strcmp(stack_text_place(own), stack_text_place(seen)) == 0;
}

static void add_first_seen(struct text *text, const struct finding *finding) {
    struct text later = {0};
    if (finding->launches_later) text_add_count(&later, finding->launches_later, "launch later, ", "launches later, ");
    const char *lead = scratch_printf("first seen %sby %s at ", text_chars(&later), finding->call);
    stack_text(text, lead, &finding->stack, finding->launch_count ? 1 : STACK_TEXT_ALL);
}

static void add_own_place(struct text *text, const struct finding *finding) {
    if (finding->call && (finding->arg_count || !finding->why)) {
        text_add(text, "  ");
        finding_text_call(text, finding->call, finding->args, finding->arg_count);
        text_end_line(text);
    }
    if (finding->kernel) finding_text_line(text, "kernel %s", names_shortened(finding->kernel));
    if (finding->why) {
        stack_text_callers(text, &finding->stack);
    } else {
        stack_text(text, "at ", &finding->stack, STACK_TEXT_ALL);
    }
}

/* With the headline, these are all that it takes to fix the bug. */
static void add_explanation(struct text *text, const struct finding *finding) {
    bool has_place = !finding_place_is_in_doubt(finding);
    finding_text_line(text, "%s%s",
                      has_place ? scratch_printf("at %s: ", stack_text_place(finding_place(finding))) : "",
                      finding->why);
    if (finding->hint) finding_text_line(text, "hint: %s", finding->hint);
}

/* Those about the pointer of this name, or about none. */
static void add_related(struct text *text, const struct finding *finding, const char *pointer) {
    for (const struct related *place = finding->related; place < finding->related + finding->related_count; place++) {
        if (place->pointer != pointer) continue;
        stack_text(text, scratch_printf("%s%s at ", pointer ? "  " : "", place->lead), &place->stack,
                   RELATED_FRAMES_SHOWN);
        if (place->location.stack.count) stack_text(text, "  inside the kernel at ", &place->location.stack, 1);
    }
}

static void add_story(struct text *text, const struct finding *finding) {
    for (size_t i = 0; i < finding->pointer_count; i++) {
        finding_text_line(text, "%s: %s", finding->pointers[i].name, finding->pointers[i].text);
        add_related(text, finding, finding->pointers[i].name);
    }
    add_related(text, finding, NULL);
}

static void add_lines(struct text *text, const char *lead, const char *lines) {
    for (const char *line = lines; line && *line; line = strchr(line, '\n') + 1)
        finding_text_line(text, "%s%.*s", lead, (int)strcspn(line, "\n"), line);
}

static void add_headline(struct text *text, const struct finding *finding, bool color) {
    static const char colors[SEVERITY_COUNT][8] = {"\033[1;31m", "\033[1;33m", "\033[1;36m"};
    text_add(text, "cudacheck: ");
    if (color) text_append(text, colors[finding->severity], strlen(colors[finding->severity]));
    text_add(text, "%s:", severity_name(finding->severity));
    if (color) text_append(text, "\033[0m", strlen("\033[0m"));
    text_add(text, " %s", finding->message);
    if (finding->cause && finding->likelihood) text_add(text, " [%s: %s]", finding->likelihood, finding->cause);
    if (finding->cause && !finding->likelihood) text_add(text, " [%s]", finding->cause);
    text_end_line(text);
}

static void add_origin(struct text *text, const struct finding *finding) {
    const struct origin *origin = &finding->origin;
    if (origin->earlier_test) finding_text_line(text, "launched during %s", origin->earlier_test);
    if (origin->test) finding_text_line(text, "%sduring %s", origin->earlier_test ? "found " : "", origin->test);
    text_add(text, "  in process %ld", origin->pid);
    if (origin->program) text_add(text, " (%s)", file_name_of(origin->program));
    if (origin->host) text_add(text, " on %s", origin->host);
    if (origin->rank >= 0) text_add(text, ", rank %ld", origin->rank);
    if (finding->gpu) text_add(text, ", GPU %d", finding->gpu->index);
    text_add(text, "; id %s", finding->id);
    text_end_line(text);
}

const char *finding_text(const struct finding *finding, struct text_style style) {
    struct text text = {0};
    add_headline(&text, finding, style.color);
    dump_text_location(&text, finding);
    if (finding->why) add_explanation(&text, finding);
    if (finding->why && !finding->launch_count) stack_text_source(&text, &finding->stack);
    if (finding->launch_count) add_launches(&text, finding);
    if (finding->history_overflowed)
        finding_text_line(&text, "the history overflowed: older launches, which are lost, are suspects too");
    if (!finding_is_about_launches(finding)) {
        if (!finding->certain) add_own_place(&text, finding);
    } else if (finding->call && !is_seen_by_its_launch(finding)) {
        add_first_seen(&text, finding);
    }
    if (finding->occasion) finding_text_line(&text, "found %s", finding->occasion);
    add_story(&text, finding);
    add_lines(&text, "  ", finding->diagram);
    add_lines(&text, "driver: ", finding->driver_log);
    dump_text_ending(&text, &finding->dump);
    if (finding->hint && !finding->why) finding_text_line(&text, "hint: %s", finding->hint);
    if (style.advise_on_lines) finding_text_line(&text, "%s", stack_text_advice(finding_place(finding)));
    add_origin(&text, finding);
    return text_chars(&text);
}

const char *finding_text_gap(const char *what, const char *reason, uint64_t dropped) {
    return scratch_printf("%s: %s%s", what, reason, dropped ? scratch_printf(" (%" PRIu64 " dropped)", dropped) : "");
}

const char *finding_text_filled(bool fresh, bool freed) {
    const char *which = fresh && freed ? "fresh and freed" : fresh ? "fresh" : "freed";
    if (!fresh && !freed) return NULL;
    return scratch_printf("%s device memory was filled with NaN, so a program that reads it gets other results", which);
}
