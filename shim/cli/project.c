#include "cli/project.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/fail.h"
#include "util/scratch.h"

/* With links resolved. Null if it does not exist. */
static const char *real(const char *path) {
    char resolved[PATH_MAX];
    return path && realpath(path, resolved) ? scratch_printf("%s", resolved) : NULL;
}

static const char *joined(const char *folder, const char *path) {
    return folder ? scratch_printf("%s/%s", folder, path) : NULL;
}

/* Of the path within the first `length` bytes of a folder. A search makes many tries, so a miss takes no memory. */
static const char *real_in(const char *folder, size_t length, const char *path) {
    char whole[PATH_MAX];
    if (length + strlen("/") + strnlen(path, PATH_MAX) >= PATH_MAX) return NULL;
    snprintf(whole, sizeof whole, "%.*s/%s", (int)length, folder, path);
    return real(whole);
}

/* The root folder is the empty text, and has none. */
static const char *parent_of(const char *path) {
    const char *slash = path ? strrchr(path, '/') : NULL;
    return slash ? scratch_printf("%.*s", (int)(slash - path), path) : NULL;
}

static const char *within(const char *folder, const char *path) {
    size_t length = strcmp(folder, "/") == 0 ? 0 : strlen(folder);
    return path && strncmp(path, folder, length) == 0 && path[length] == '/' ? path + length + 1 : NULL;
}

const char *project_root(const char *given) {
    const char *root = real(given ? joined(given, ".") : ".");
    if (given && !root) fail("bad flag --root=%s: %s", given, strerror(errno));
    if (given || !root) return root ? root : "/";
    for (const char *folder = root; folder && *folder; folder = parent_of(folder)) {
        if (access(joined(folder, ".git"), F_OK) == 0) return folder;
    }
    const char *workspace = real(getenv(getenv("GITHUB_WORKSPACE") ? "GITHUB_WORKSPACE" : "CI_PROJECT_DIR"));
    return workspace ? workspace : root;
}

/* A relative path starts where the compiler ran, which is usually at or above its output. Null if it is not here. */
static const char *find_here(const char *root, const struct process *process, const struct source_line *source) {
    if (source->file[0] == '/') return real(source->file);
    const char *found = NULL;
    const char *module = source->module && source->module[0] == '/' ? source->module : "";
    for (size_t length = strlen(module); length > 0 && !found;) {
        if (module[--length] == '/') found = real_in(module, length, source->file);
    }
    if (!found) found = real(joined(process->cwd, source->file));
    return found ? found : real(joined(root, source->file));
}

/* For a program that was built or run on another machine: the longest tail of its path that the project has. */
static const char *find_by_tail(const char *root, const char *path) {
    for (const char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/')) {
        const char *found = within(root, real_in(root, strlen(root), slash + 1));
        if (found) return found;
    }
    return NULL;
}

/* A source that is not on this machine can only be guessed at, and could be a library's. */
struct search {
    const char *root;
    const struct process *process;
    bool guesses;
};

static const char *in_project(struct search search, struct source_line *source) {
    const char *here = find_here(search.root, search.process, source);
    if (here) source->file = here;
    if (here || within(search.root, source->file) || !search.guesses) return within(search.root, source->file);
    const char *found = find_by_tail(search.root, source->file);
    if (found || source->file[0] == '/') return found;
    return glob_matches("@(<*>|?(*/)../*)", source->file) ? NULL : source->file;
}

static struct source_line placed(struct search search, struct source_line source) {
    const char *relative = source.file ? in_project(search, &source) : NULL;
    if (relative) source.file = relative;
    source.is_in_project = relative != NULL;
    return source;
}

static struct source_line of_python(const struct python_frame *frame) {
    return (struct source_line){.file = frame->file, .line = frame->line, .function = frame->function};
}

static struct source_line of_native(const struct frame *frame) {
    return (struct source_line){
        .file = frame->file, .line = frame->line, .function = frame->function, .module = frame->module};
}

static struct source_line innermost_in_project(struct search search, const struct stack *stack) {
    const struct python_stack *python = stack->python;
    struct source_line source = {0};
    for (size_t i = 0; python && i < python->count && !source.is_in_project; i++) {
        bool is_users = python->frames[i]->origin == PYTHON_USER; /* a virtual environment can lie in the project */
        if (is_users) source = placed(search, of_python(python->frames[i]));
    }
    for (size_t i = 0; i < stack->count && !source.is_in_project; i++)
        source = placed(search, of_native(&stack->frames[i]));
    return source;
}

struct source_line project_line_of_stack(const char *root, const struct process *process, const struct stack *stack) {
    struct search search = {root, process, false};
    struct source_line source = innermost_in_project(search, stack);
    if (!source.is_in_project) source = innermost_in_project((struct search){root, process, true}, stack);
    if (source.is_in_project) return source;
    const struct python_stack *python = stack->python;
    if (python_has_frames(python)) return placed(search, of_python(python->frames[python_user_frame(python)]));
    return stack->count ? placed(search, of_native(&stack->frames[0])) : (struct source_line){0};
}

struct source_line project_line_of_finding(const char *root, const struct process *process,
                                           const struct finding *finding) {
    const struct stack *place = finding_place(finding);
    const struct stack *in_kernel = finding->launch_count ? &finding->launches[0].location.stack : &(struct stack){0};
    for (size_t i = 0; i < in_kernel->count; i++) {
        struct source_line source = of_native(&in_kernel->frames[i]);
        if (!source.function) source.function = finding->launches[0].kernel;
        source.module = place->count ? place->frames[0].module : NULL;
        source = placed((struct search){root, process, false}, source);
        if (source.is_in_project) return source;
    }
    struct source_line source = project_line_of_stack(root, process, place);
    source.is_in_doubt = finding_place_is_in_doubt(finding);
    return source;
}
