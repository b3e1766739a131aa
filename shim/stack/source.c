#include "stack/source.h"

#include <sys/stat.h>
#include <unistd.h>

#include "stack/module_file.h"
#include "util/source_line.h"

static bool is_newer(const char *path, const char *other) {
    struct stat first;
    struct stat second;
    return other && stat(path, &first) == 0 && stat(other, &second) == 0 && first.st_mtime > second.st_mtime;
}

/* libbacktrace can leave a path relative to where the compiler ran. If that folder is gone, ours may stand for it. */
static const char *path_of(const struct frame *frame) {
    if (frame->file[0] == '/' || !frame->module_file) return frame->file;
    struct debug_places found;
    module_file_find_places(frame->module_file, frame->offset, &found);
    for (const struct debug_place *place = found.places; place < found.places + found.count; place++) {
        bool is_same =
            place->file && place->line == frame->line && !strcmp(file_name_of(place->file), file_name_of(frame->file));
        if (is_same && access(place->file, F_OK) == 0) return place->file;
    }
    return frame->file;
}

void source_attach(struct stack *stack) {
    if (python_has_frames(stack->python)) {
        const struct python_frame *frame = stack->python->frames[python_user_frame(stack->python)];
        bool is_sure = frame->line > 0 && frame->file[0] == '/'; /* the folder can have changed since */
        if (is_sure) stack->source = source_line(frame->file, 0, frame->line);
    } else if (stack->count && stack->frames->file && stack->frames->line > 0) {
        const char *path = path_of(stack->frames);
        stack->source = source_line(path, 0, stack->frames->line);
        stack->source_is_newer = stack->source && is_newer(path, stack->frames->module);
    }
}
