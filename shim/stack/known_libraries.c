#include "stack/known_libraries.h"

enum field { MODULES, PACKAGES, POOLS, SEGMENTS, KERNELS, PEER_KERNELS, FIELD_COUNT };

/* Arrays, since pointers would be relocated in every process. */
static const struct row {
    unsigned traits;
    char globs[FIELD_COUNT][56];
} rows[LIBRARY_COUNT] = {
#define LIBRARY(id, own_traits, ...) {(own_traits), {__VA_ARGS__}},
#include "stack/libraries.def"
#undef LIBRARY
};

static bool matches(const char *glob, const char *name) { return glob[0] && glob_matches(glob, name); }

bool library_is(enum library library, const char *path) {
    for (const char *slash = path; slash && (slash = strchr(slash, '/')); slash++) {
        if (matches(rows[library].globs[MODULES], slash + 1)) return true;
    }
    return false;
}

bool library_file_is(enum library library, const char *path) {
    return path && matches(rows[library].globs[MODULES], file_name_of(path));
}

static unsigned traits_by(bool (*is)(enum library, const char *), const char *path) {
    unsigned traits = 0;
    for (enum library library = 0; library < LIBRARY_COUNT; library++) {
        if (rows[library].traits & ~traits && is(library, path)) traits |= rows[library].traits;
    }
    return traits;
}

unsigned library_traits(const char *path) { return traits_by(library_is, path); }

unsigned library_file_traits(const char *path) { return traits_by(library_file_is, path); }

static bool any_matches(enum field field, const char *name) {
    for (const struct row *row = rows; row < rows + LIBRARY_COUNT; row++) {
        if (matches(row->globs[field], name)) return true;
    }
    return false;
}

bool library_has_package(const char *package) { return any_matches(PACKAGES, package); }

bool library_has_pool(const char *function) { return any_matches(POOLS, function); }

bool library_has_communication_kernel(const char *function) { return any_matches(PEER_KERNELS, function); }

bool library_has_kernel(const char *function) { return any_matches(KERNELS, function); }

bool library_makes_segments(const char *function) { return any_matches(SEGMENTS, function); }
