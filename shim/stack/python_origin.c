/* Whose code a Python frame is. */
#include "stack/known_libraries.h"
#include "stack/python.h"

#define PACKAGES "-packages/"
#define PACKAGE_FILES "*/@(site|dist)" PACKAGES "*"
#define INTERPRETER_FILES "@(<frozen *|*/lib?(64)/python3.*|*/torchinductor_*|<eval_with_key>*)"
#define INDUCTOR_FILES "*/[a-z2-7][a-z2-7]/c*.py"

enum { INDUCTOR_NAME_LENGTH = 55 };

static bool is_in_known_package(const char *file) {
    for (const char *at = file; (at = strstr(at, PACKAGES));) {
        char package[32] = "";
        at += strlen(PACKAGES);
        size_t length = strcspn(at, "/");
        if (at[length] && length < sizeof package && library_has_package(memcpy(package, at, length))) return true;
    }
    return false;
}

/* torch.compile names its files after their hashes, wherever its cache is, and makes each launcher from a string. */
static bool is_compiled(const char *file, const char *function) {
    return (strlen(file_name_of(file)) == INDUCTOR_NAME_LENGTH && glob_matches(INDUCTOR_FILES, file)) ||
           (strcmp(file, "<string>") == 0 && strcmp(function, "launcher") == 0);
}

enum python_origin python_origin_of(const char *file, const char *function) {
    if (glob_matches(PACKAGE_FILES, file)) return is_in_known_package(file) ? PYTHON_FRAMEWORK : PYTHON_PACKAGE;
    return glob_matches(INTERPRETER_FILES, file) || is_compiled(file, function) ? PYTHON_FRAMEWORK : PYTHON_USER;
}

size_t python_user_frame(const struct python_stack *stack) {
    size_t best = 0;
    for (size_t i = 1; i < stack->count; i++) {
        if (stack->frames[i]->origin < stack->frames[best]->origin) best = i;
    }
    return best;
}

const char *python_path_in_package(const struct python_frame *frame) {
    const char *folder = glob_matches(PACKAGE_FILES, frame->file) ? strstr(frame->file, PACKAGES) : NULL;
    return folder ? folder + strlen(PACKAGES) : NULL;
}

size_t python_runner_frame(const struct python_stack *stack) {
    size_t first = stack->count;
    bool has_runner = false;
    for (size_t i = stack->count; i-- > 0;) {
        const struct python_frame *frame = stack->frames[i];
        if (glob_matches("_pytest/*", python_path_in_package(frame))) {
            has_runner = true;
            first = i;
        } else if (has_runner && frame->origin != PYTHON_FRAMEWORK && !glob_matches("*/conftest.py", frame->file)) {
            break;
        }
    }
    return first;
}
