#include "checks/kernel/checked_launch.h"

#include "checks/kernel/objects.h"
#include "util/hash.h"

/* It stands for a word that the root does not have: no pointer is so small. */
enum { NO_WORD = 1 };

void checked_launch_read(const struct twin *twin, void *const *arguments, struct root_values *values) {
    for (size_t i = 0; i < twin->rewritten.root_count; i++) {
        const struct ptx_root *root = &twin->rewritten.roots[i];
        for (size_t k = 0; k < ROOT_WORDS_MAX; k++) {
            values[i].words[k] = NO_WORD;
            if (k < root->word_count)
                memcpy(&values[i].words[k], (const char *)arguments[root->words[k].parameter] + root->words[k].offset,
                       sizeof(uintptr_t));
            if (root->word_count > 1 && !values[i].words[k]) values[i].words[k] = NO_WORD;
        }
    }
}

static uint64_t bit_for(struct bounds bounds) { return UINT64_C(1) << hash_mix(0, (uint64_t)bounds.low) % 64; }

bool checked_launch_guessed(const struct checked_launch *launch, struct bounds bounds) {
    return launch->guesses & bit_for(bounds);
}

uint64_t checked_launch_bounds(const struct root_values *values, size_t count, const struct gpu *gpu,
                               const struct moment *captured, struct bounds *bounds) {
    uint64_t guesses = 0;
    for (size_t i = 0; i < count; i++) {
        bounds[i] = OPEN_BOUNDS;
        for (size_t k = 0; k < ROOT_WORDS_MAX; k++) {
            struct bounds its =
                values[i].words[k] == NO_WORD ? OPEN_BOUNDS : objects_bounds(values[i].words[k], gpu, captured);
            if (bounds_are_open(its)) continue;
            if (!bounds_are_open(bounds[i])) guesses |= bit_for(bounds[i]) | bit_for(its);
            if (bounds_are_open(bounds[i]) || bounds[i].low == bounds[i].high) bounds[i] = its;
        }
    }
    return guesses;
}

static char *buffer_of(const struct kernel *kernel, void *const *extra) {
    char *buffer = NULL;
    size_t size = 0;
    for (; (uintptr_t)extra[0] != EXTRA_END; extra += 2) {
        if ((uintptr_t)extra[0] == EXTRA_BUFFER) buffer = extra[1];
        if ((uintptr_t)extra[0] == EXTRA_BUFFER_SIZE && extra[1]) size = *(const size_t *)extra[1];
    }
    return size >= kernel->argument_size ? buffer : NULL;
}

bool checked_launch_arguments(const struct twin *twin, void *const *arguments, void *const *extra, void **pointers) {
    size_t count = twin->rewritten.parameter_count;
    char *buffer =
        extra && !arguments && count == twin->kernel->parameter_count ? buffer_of(twin->kernel, extra) : NULL;
    if (count >= PARAMETERS_PASSED_MAX || twin->rewritten.root_count > ROOTS_MAX || (arguments && extra)) return false;
    for (size_t i = 0; i < count; i++) {
        pointers[i] = arguments ? arguments[i] : buffer ? buffer + twin->kernel->parameters[i].offset : NULL;
        if (!pointers[i]) return false;
    }
    return true;
}

void checked_launch_keep_arguments(struct checked_launch *launch, void *const *pointers) {
    launch->has_arguments = launch->kernel->argument_size <= sizeof launch->arguments &&
                            kernel_copy_arguments(launch->kernel, pointers, NULL, launch->arguments);
}
