#include "cli/library.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/fail.h"
#include "process/options.h"
#include "util/hash.h"
#include "util/scratch.h"

static const char *library_path(void) {
    char wrapper[PATH_MAX];
    if (!realpath("/proc/self/exe", wrapper)) fail("cannot find my own folder: %s", strerror(errno));
    int folder = (int)(file_name_of(wrapper) - wrapper);
    const char *beside = scratch_printf("%.*s" LIBRARY_NAME, folder, wrapper);
    if (access(beside, R_OK) == 0) return beside;
    int error = errno;
    char installed[PATH_MAX];
    if (realpath(scratch_printf("%.*s../lib/" LIBRARY_NAME, folder, wrapper), installed) &&
        access(installed, R_OK) == 0) {
        return scratch_printf("%s", installed);
    }
    fail("cannot read %s: %s; it belongs beside cudacheck, or in ../lib from there", beside, strerror(error));
}

/* Whoever else could write to the folder could choose what is preloaded. */
static bool is_own_folder(const char *path) {
    struct stat status;
    return lstat(path, &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == geteuid() &&
           !(status.st_mode & (S_IWGRP | S_IWOTH));
}

static const char *link_in(const char *parent, const char *library) {
    if (!parent || parent[0] != '/' || strpbrk(parent, PRELOAD_SEPARATORS)) return NULL;
    const char *folder =
        scratch_printf("%s/cudacheck-%u-%016" PRIx64, parent, geteuid(), hash_text(HASH_START, library));
    const char *link = scratch_printf("%s/" LIBRARY_NAME, folder);
    mkdir(parent, 0700);
    mkdir(folder, 0755);
    return is_own_folder(folder) && (symlink(library, link) == 0 || errno == EEXIST) ? link : NULL;
}

/* The hosts of a cluster share the home folder, so that comes first. */
const char *library_preloadable_path(void) {
    const char *library = library_path();
    if (!strpbrk(library, PRELOAD_SEPARATORS)) return library;
    const char *home = getenv("HOME");
    const char *parents[] = {getenv("XDG_CACHE_HOME"), home ? scratch_printf("%s/.cache", home) : NULL, "/tmp",
                             getenv("TMPDIR")};
    for (size_t i = 0; i < COUNT_OF(parents); i++) {
        const char *link = link_in(parents[i], library);
        if (link) return link;
    }
    fail("LD_PRELOAD cannot take the space or colon in %s, and no link to it can be made; set XDG_CACHE_HOME", library);
}
