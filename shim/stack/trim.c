#include "stack/trim.h"

#include "api/api.h"
#include "process/module.h"
#include "stack/known_libraries.h"
#include "stack/names.h"
#include "util/scratch.h"

#define STUB_PREFIX "__device_stub_"
#define AUTOGRAD_STEPS "torch::autograd::generated::"

/* Each list is one glob, for glob_matches. */
#define RUNTIME_FUNCTIONS                                                                                   \
    "@(__cuda*|libcudart_static_*|*__device_stub_*|cudaLaunchKernelEx|cudaOccupancyMaxPotentialBlockSize*|" \
    "cudacheck_pool_*|cudaGetError@(Name|String)|cuda*_pt@(sz|ds))"
#define RUNTIME_FILES \
    "@(cudacheck.h|cuda_runtime.h|cuda_runtime_api.h|device_functions.h|host_runtime.h|*.cudafe1.stub.c)"
#define LIBRARY_FUNCTIONS "@(thrust|cub|cuda::std)::*"
#define LIBRARY_FILES "*/include/?(cccl/)@(thrust|cub|cuda/std|cuda/__*)/*"
#define STANDARD_FUNCTIONS "@(std|__gnu_cxx)::*"
#define STANDARD_FILES "*/include/c++/*"
#define C_MODULES "@(libc.so*|libc-*|libstdc++*|lib?san.so*)"
#define C_FILES "*/include/*bits/@(*_fortified|stdio2).h"
#define START_FUNCTIONS "@(_start|__libc_start_*|start_thread|?(__)clone?(3)|execute_native_thread_routine)"
#define START_MODULES "@(libc.so*|libc-*|libpthread*|libstdc++*|ld-linux*)"

static bool name_matches(const char *glob, const char *path) { return path && glob_matches(glob, file_name_of(path)); }

static bool is_runtime(const struct frame *frame) {
    if (frame->module && (module_is_runtime(frame->module) || module_is_driver(frame->module))) return true;
    if (name_matches(RUNTIME_FILES, frame->file)) return true;
    if (!frame->function) return false;
    const char *identifier = names_identifier(frame->function);
    bool is_call = starts_with(frame->function, identifier) && api_is_call(identifier);
    return is_call || glob_matches(RUNTIME_FUNCTIONS, identifier);
}

static bool is_standard(const struct frame *frame) {
    return glob_matches(STANDARD_FUNCTIONS, frame->function) || glob_matches(STANDARD_FILES, frame->file);
}

static bool is_library(const struct frame *frame) {
    return library_file_traits(frame->module) & LIBRARY_TRIMMED || glob_matches(LIBRARY_FUNCTIONS, frame->function) ||
           glob_matches(LIBRARY_FILES, frame->file);
}

static bool is_start(const struct frame *frame) {
    return glob_matches(START_FUNCTIONS, frame->function) || name_matches(START_MODULES, frame->module) ||
           is_standard(frame);
}

/* nvcc gives each kernel a host function of the same name, which calls the stub. */
static bool is_host_side_of(const struct frame *frame, const char *kernel) {
    if (!kernel || !frame->signature) return false;
    if (strcmp(frame->signature, kernel) == 0) return true;
    bool only_a_name = !strchr(frame->signature, '(') && strcmp(frame->signature, "main") != 0;
    bool wraps_lambda = glob_matches("*__nv_?(h)dl_wrapper_t<*", frame->signature); /* only the host's name has that */
    return (only_a_name || wraps_lambda) &&
           strcmp(names_identifier(frame->function), names_identifier(names_function(kernel))) == 0;
}

const char *stack_stub_kernel(struct stack stack) {
    for (size_t i = 0; i < stack.count && is_runtime(&stack.frames[i]); i++) {
        const char *function = stack.frames[i].function;
        if (function && starts_with(function, STUB_PREFIX "_Z")) return names_signature(function + strlen(STUB_PREFIX));
    }
    return NULL;
}

static size_t user_frames_end(struct stack stack, size_t first) {
    for (size_t i = first; i < stack.count; i++) {
        if (stack.frames[i].function && strcmp(stack.frames[i].function, "main") == 0) return i + 1;
    }
    size_t end = first + 1;
    while (end < stack.count && !glob_matches("__libc_start_*", stack.frames[end].function)) end++;
    while (end > first + 1 && is_start(&stack.frames[end - 1])) end--;
    return end;
}

struct stack stack_trim(struct stack stack, const char *kernel) {
    const struct frame *frames = stack.frames;
    size_t first = 0;
    while (first < stack.count && is_runtime(&frames[first])) first++;
    if (first < stack.count &&
        (is_host_side_of(&frames[first], kernel) || is_host_side_of(&frames[first], stack_stub_kernel(stack)))) {
        first++;
    }
    if (first == stack.count) return stack;

    const char *library = NULL;
    size_t user = first;
    for (; user < stack.count && (is_library(&frames[user]) || is_standard(&frames[user])); user++) {
        if (is_library(&frames[user]) && frames[user].function) library = frames[user].function;
    }
    if (user == stack.count || is_start(&frames[user])) { /* the library's own thread */
        user = first;
        library = NULL;
    }
    return (struct stack){
        .frames = stack.frames + user, .count = user_frames_end(stack, user) - user, .library = library};
}

struct stack stack_without_c_library(struct stack stack) {
    for (; stack.count > 1; stack.frames++, stack.count--) {
        const struct frame *frame = &stack.frames[0];
        if (!name_matches(C_MODULES, frame->module) && !glob_matches(C_FILES, frame->file)) break;
    }
    return stack;
}

static const char *why_no_python(const struct stack *stack) {
    const char *why = "no Python frames: this thread runs no Python code";
    for (size_t i = 0; i < stack->count; i++) {
        const char *function = stack->frames[i].function;
        if (!glob_matches("torch::autograd::*", function)) continue;
        why = "no Python frames: this is autograd's thread, in backward()";
        if (!glob_matches(AUTOGRAD_STEPS "*Backward*::apply", function)) continue;
        function += strlen(AUTOGRAD_STEPS);
        return scratch_printf("%s, at %.*s", why, (int)strcspn(function, ":"), function);
    }
    return why;
}

struct stack stack_with_python(struct stack stack, const struct python_stack *python) {
    stack.python = python;
    if (python && !python_has_frames(python)) stack.why_no_python = why_no_python(&stack);
    return stack;
}
