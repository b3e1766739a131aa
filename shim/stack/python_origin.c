/* Whose code a Python frame is. */
#include "stack/python.h"

#define PACKAGES "*/@(site|dist)-packages/"
#define FRAMEWORKS                                                                                          \
    PACKAGES                                                                                                \
    "@(torch|torch@(vision|audio)|triton|cupy|cupyx|cupy_backends|jax|jaxlib|numba|numba_cuda|cuda|pycuda|" \
    "tensorflow|keras|warp|_pytest|pluggy|IPython|ipykernel)/*"
#define INTERPRETER_FILES "@(<frozen *|*/lib?(64)/python3.*|*/torchinductor_*|<eval_with_key>*)"

enum python_origin python_origin_of(const char *file) {
    if (glob_matches(PACKAGES "*", file)) return glob_matches(FRAMEWORKS, file) ? PYTHON_FRAMEWORK : PYTHON_PACKAGE;
    return glob_matches(INTERPRETER_FILES, file) ? PYTHON_FRAMEWORK : PYTHON_USER;
}

size_t python_user_frame(const struct python_stack *stack) {
    size_t best = 0;
    for (size_t i = 1; i < stack->count; i++) {
        if (stack->frames[i]->origin < stack->frames[best]->origin) best = i;
    }
    return best;
}

const char *python_path_in_package(const struct python_frame *frame) {
    const char *folder = glob_matches(PACKAGES "*", frame->file) ? strstr(frame->file, "-packages/") : NULL;
    return folder ? folder + strlen("-packages/") : NULL;
}
