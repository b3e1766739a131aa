#include "cli/environment.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/fail.h"
#include "core/path.h"
#include "core/scratch.h"

#define LIBRARY_NAME "libcudacheck.so"
#define PRELOAD_SEPARATORS " :"

static struct { const char *folder, *records, *link; } temporary;

void environment_set(const char *name, const char *value) {
    if (setenv(name, value, true) != 0) fail("cannot set %s: %s", name, strerror(errno));
}

/* Puts `first` before what the variable, a list with colons, already holds. */
static void prepend(const char *name, const char *first) {
    const char *rest = getenv(name);
    environment_set(name, rest && *rest ? scratch_printf("%s:%s", first, rest) : first);
}

const char *environment_library(void) {
    char wrapper[PATH_MAX];
    if (!realpath("/proc/self/exe", wrapper)) fail("cannot find my own folder: %s", strerror(errno));
    const char *library = scratch_printf("%.*s" LIBRARY_NAME, (int)(file_name_of(wrapper) - wrapper), wrapper);
    if (access(library, R_OK) != 0) fail("cannot read %s: %s; it belongs beside cudacheck", library, strerror(errno));
    return library;
}

static void remove_temporary(void) {
    if (temporary.link) unlink(temporary.link);
    unlink(temporary.records);
    rmdir(temporary.folder);
}

static void make_temporary(void) {
    const char *parent = getenv("TMPDIR");
    if (!parent || parent[0] != '/' || strpbrk(parent, PRELOAD_SEPARATORS)) parent = "/tmp";
    temporary.folder = mkdtemp((char *)scratch_printf("%s/cudacheck.XXXXXX", parent));
    if (!temporary.folder) fail("cannot make a folder in %s: %s; set TMPDIR", parent, strerror(errno));
    temporary.records = scratch_printf("%s/records", temporary.folder);
    atexit(remove_temporary);
    int fd = open(temporary.records, O_WRONLY | O_CREAT | O_EXCL, COLLECT_MODE);
    if (fd < 0) fail("cannot create %s: %s; set TMPDIR", temporary.records, strerror(errno));
    close(fd);
}

/* Ours goes first, so that it sees calls as the program made them. A second copy would report everything twice. */
static void preload(const char *library) {
    if (strpbrk(library, PRELOAD_SEPARATORS)) { /* LD_PRELOAD has no way to quote */
        temporary.link = scratch_printf("%s/" LIBRARY_NAME, temporary.folder);
        if (symlink(library, temporary.link) != 0) fail("cannot create %s: %s", temporary.link, strerror(errno));
        library = temporary.link;
    }
    const char *inherited = getenv("LD_PRELOAD");
    char *others = (char *)scratch_printf("%s", inherited ? inherited : "");
    for (const char *other; (other = strsep(&others, PRELOAD_SEPARATORS));) {
        if (*other && strcmp(file_name_of(other), LIBRARY_NAME) != 0) library = scratch_printf("%s:%s", library, other);
    }
    environment_set("LD_PRELOAD", library);
    prepend("ASAN_OPTIONS", "verify_asan_link_order=0"); /* else an ASan binary exits when a preload comes first */
}

/* It must exist and be empty afterwards, even if no process uses CUDA: an old report would pass for this run's. */
static void start_afresh(const char *pattern) {
    char path[PATH_MAX];
    struct stat status;
    if (path_varies(pattern)) return;
    if (!path_expand(pattern, path)) fail("cannot write %s: %s", pattern, strerror(ENAMETOOLONG));
    if (path_is_folder(path)) {
        if ((mkdir(path, 0777) != 0 && errno != EEXIST) || access(path, W_OK) != 0) {
            fail("cannot write in %s: %s", path, strerror(errno));
        }
    } else if (stat(path, &status) != 0 || S_ISREG(status.st_mode) || S_ISDIR(status.st_mode)) {
        bool is_standard_stream = starts_with(path, "/dev/std") || starts_with(path, "/dev/fd/");
        int fd = open(path, O_WRONLY | O_CREAT | (is_standard_stream ? 0 : O_TRUNC), 0666);
        if (fd < 0)
            fail("cannot write %s: %s%s", path, strerror(errno), errno == EISDIR ? "; end a folder with /" : "");
        close(fd);
    }
}

const char *environment_prepare(const struct request *request) {
    const char *library = environment_library();
    make_temporary();
    preload(library);
    prepend(COLLECT_VARIABLE, temporary.records);
    for (size_t i = 0; i < OPTION_COUNT; i++) {
        const struct option_info *option = &option_table[i];
        if (option->type != TYPE_FILE && option->type != TYPE_FILE_OR_FOLDER) continue;
        const char *pattern = *(const char *const *)option_value(&request->options, option);
        if (!pattern) continue;
        environment_set(scratch_printf(OPTION_PREFIX "%s", option->name), pattern);
        if (request->from_flag[i]) start_afresh(pattern);
    }
    return temporary.records;
}
