#include "stack/symbolize.h"

#include "stack/module_file.h"
#include "stack/names.h"
#include "stack/tail_calls.h"
#include "util/scratch.h"

enum { FRAMES_MAX = 4 * RAW_STACK_DEPTH, DEPTH_SEARCHED_FOR_TAIL_CALLS = 6 };

static void set_name(struct frame *frame, const char *symbol) {
    frame->signature = symbol ? names_signature(symbol) : NULL;
    frame->function = symbol ? names_function(frame->signature) : NULL;
}

struct lookup {
    struct stack *stack;
    struct frame place; /* the module and the offset */
};

static int add_frame(void *data, uintptr_t offset, const char *file, int line, const char *function) {
    (void)offset;
    struct lookup *lookup = data;
    if (lookup->stack->count == FRAMES_MAX) return 1;
    struct frame *frame = &lookup->stack->frames[lookup->stack->count++];
    *frame = lookup->place;
    if (file && line > 0) {
        frame->file = scratch_printf("%s", file);
        frame->line = line;
    }
    set_name(frame, function);
    return 0;
}

/* Of a split unit, libbacktrace can know the line but not the functions. And it puts a folder even before a name that
 * is absolute, as clang's can be. */
static bool is_complete(const struct frame *frame) {
    return frame->file && frame->function && !strstr(frame->file, "//");
}

static void add_from_own_reader(struct lookup *lookup, const struct module_file *file, size_t before) {
    struct stack *stack = lookup->stack;
    if (stack->count > before && is_complete(&stack->frames[before])) return;
    struct debug_places found;
    module_file_find_places(file, lookup->place.offset, &found);
    if (found.count || found.problem) stack->count = before;
    lookup->place.why_no_line = found.problem;
    for (const struct debug_place *place = found.places; place < found.places + found.count; place++)
        add_frame(lookup, 0, place->file, place->line, place->function);
}

static void add_frames(struct stack *stack, uintptr_t address) {
    struct lookup lookup = {stack, {.offset = address}};
    const struct module_file *file = module_file_at(address, &lookup.place.offset);
    if (file) lookup.place.module = file->path;
    lookup.place.module_file = file;

    size_t before = stack->count;
    if (file && file->state) {
        backtrace_pcinfo(file->state, lookup.place.offset, add_frame, module_file_ignore_error, &lookup);
    }
    if (file) add_from_own_reader(&lookup, file, before);
    if (stack->count == before) add_frame(&lookup, 0, NULL, 0, NULL);

    /* Debug information gives a static function or a lambda no scope; the symbol table does. */
    const char *symbol = module_file_symbol_at(address).name;
    if (symbol && stack->count > before) set_name(&stack->frames[stack->count - 1], symbol);
}

struct stack stack_symbolize(const struct raw_stack *raw, size_t depth) {
    struct stack stack = {.frames =
                              raw && !stack_is_stale(raw) ? scratch_alloc(FRAMES_MAX * sizeof *stack.frames) : NULL};
    for (size_t i = 0; stack.frames && i < raw->depth && i < depth; i++) {
        struct tail_calls lost = {0};
        if (i < DEPTH_SEARCHED_FOR_TAIL_CALLS) lost = tail_calls_find(raw->addresses[i], i ? raw->addresses[i - 1] : 0);
        while (lost.count > 0) add_frames(&stack, lost.jumps[--lost.count]);
        add_frames(&stack, raw->addresses[i]);
    }
    return stack;
}

const char *stack_function_at(uintptr_t address) {
    struct symbol symbol = module_file_symbol_at(address);
    return symbol.name && symbol.start == address ? names_signature(symbol.name) : NULL;
}
