#include "coredump/location.h"

#include "stack/names.h"
#include "util/line_table.h"
#include "util/scratch.h"
#include "util/source_line.h"

/* The headers of the toolkit, in which atomicAdd or __ldg is a function, and those of libraries that come with it. */
#define TOOLKIT_FILES                                                                                  \
    "@(*/targets/*/include/*|*/nvidia/*/include/*|*/cuda?(-*)/?(bin/../)include/*|?(*/)@(sm_[0-9]*_*|" \
    "device_*functions|cuda_@(fp|bf)[0-9]?([0-9])).h?(pp)|*/include/?(cccl/)@(thrust|cub|cuda/std|cuda/__*)/*)"

/* Writes the line of an address, then those of the calls that it is inlined into, and returns how many it wrote. */
static size_t lines_at(const struct elf_file *cubin, uint64_t address, struct line *lines, size_t most) {
    const struct dwarf_sections sections = {.lines = elf_file_section_named(cubin, ".debug_line"),
                                            .texts = elf_file_section_named(cubin, ".debug_str"),
                                            .line_texts = elf_file_section_named(cubin, ".debug_line_str")};
    size_t count = 0;
    for (struct bytes rest = sections.lines; rest.size > 0 && !count;) {
        struct line_table table;
        if (line_table_take(&rest, &sections, &table)) count = line_table_lines(&table, address, lines, most);
    }
    return count;
}

const char *location_function_named(const char *symbol) {
    return names_function(names_signature(scratch_printf("%.*s", (int)strcspn(symbol + 1, "$") + 1, symbol)));
}

static void add_frames(struct trail *trail, const struct function *function, uint64_t address) {
    enum { INSTRUCTION_SIZE = 16 };
    struct line lines[TRAIL_MAX] = {0};
    size_t room = TRAIL_MAX - trail->count;
    size_t count = min_u64(max_u64(lines_at(&function->cubin, address, lines, room), 1), room);
    for (const struct line *line = lines; line < lines + count; line++) {
        const char *symbol = line->inlined ? line->inlined : function->symbol;
        trail->file_sizes[trail->count] = line->file.size;
        trail->frames[trail->count++] = (struct frame){
            .offset = (address - function->start) & -INSTRUCTION_SIZE,
            .function = *symbol ? location_function_named(symbol) : "?",
            .file = line->file.path ? scratch_printf("%s", line->file.path) : NULL,
            .line = line->number,
        };
    }
}

/* Once the lane has left the function that faulted, its return addresses are those of another call. */
static void add_callers(struct trail *trail, const struct elf_file *dump, const struct exception *exception,
                        uint64_t start) {
    if (!exception->returns[0] || code_at(dump, exception->lane_address).start != start) return;
    for (size_t i = 0; i < RETURNS_MAX && exception->returns[i]; i++) {
        struct function caller = code_at(dump, exception->returns[i] - 1);
        if (!caller.symbol) return;
        add_frames(trail, &caller, exception->returns[i] - 1);
    }
}

bool location_is_in_toolkit(const char *path) { return glob_matches(TOOLKIT_FILES, path); }

static bool is_users(const struct frame *frame) {
    if (!frame->file || location_is_in_toolkit(frame->file)) return false;
    return !glob_matches("*.py", frame->file) || python_origin_of(frame->file, "") != PYTHON_FRAMEWORK;
}

struct kernel_location location_on(const struct trail *trail, struct kernel_threads threads) {
    struct kernel_location location = {.threads = threads};
    if (!trail->count) return location;
    size_t user = 0;
    while (user < trail->count && !is_users(&trail->frames[user])) user++;
    if (user == trail->count) user = 0;
    const struct frame *frame = &trail->frames[user];
    location.stack = (struct stack){
        .frames = trail->frames + user, .count = trail->count - user, .library = user ? frame[-1].function : NULL};
    location.stack.source = frame->file ? source_line(frame->file, trail->file_sizes[user], frame->line) : NULL;
    return location;
}

struct kernel_location location_of(const struct elf_file *dump, const struct exception *exception,
                                   const struct function *function) {
    struct trail trail = {.frames = scratch_alloc(TRAIL_MAX * sizeof *trail.frames)};
    if (trail.frames && function->symbol) {
        add_frames(&trail, function, exception->address);
        add_callers(&trail, dump, exception, function->start);
    }
    return location_on(&trail, exception->threads);
}
