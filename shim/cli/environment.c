#include "cli/environment.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/fail.h"
#include "cli/library.h"
#include "cli/plugin.h"
#include "util/scratch.h"
#include "util/shell.h"

#define LIST_SEPARATOR ":"
#define DUMP_FILE_SPECIALS "%"

static struct { const char *folder, *records, *unchecked; } temporary;

void environment_set(const char *name, const char *value) {
    if (setenv(name, value, true) != 0) fail("cannot set %s: %s", name, strerror(errno));
}

/* Puts `first` before what the variable, a list with colons, already holds. */
static void prepend(const char *name, const char *first) {
    const char *rest = getenv(name);
    environment_set(name, rest && *rest ? scratch_printf("%s" LIST_SEPARATOR "%s", first, rest) : first);
}

static void remove_temporary(void) {
    if (temporary.records) plugin_remove_files(temporary.records);
    if (temporary.records) unlink(temporary.records);
    if (temporary.unchecked) unlink(temporary.unchecked);
    rmdir(temporary.folder);
}

static const char *create(const char *path) {
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL, COLLECT_MODE);
    if (fd < 0) fail("cannot create %s: %s; set TMPDIR", path, strerror(errno));
    close(fd);
    return path;
}

static void make_temporary(void) {
    const char *parent = getenv("TMPDIR");
    if (!parent || parent[0] != '/' || strpbrk(parent, LIST_SEPARATOR DUMP_FILE_SPECIALS)) parent = "/tmp";
    temporary.folder = mkdtemp((char *)scratch_printf("%s/cudacheck.XXXXXX", parent));
    if (!temporary.folder) fail("cannot make a folder in %s: %s; set TMPDIR", parent, strerror(errno));
    atexit(remove_temporary);
    temporary.records = create(scratch_printf("%s/records", temporary.folder));
    temporary.unchecked = create(scratch_printf("%s" COLLECT_UNCHECKED, temporary.records));
}

/* Ours goes first, so that it sees calls as the program made them. A second copy would report everything twice. */
static void preload(const char *library) {
    const char *inherited = getenv("LD_PRELOAD");
    char *others = (char *)scratch_printf("%s", inherited ? inherited : "");
    for (const char *other; (other = strsep(&others, PRELOAD_SEPARATORS));) {
        if (*other && strcmp(file_name_of(other), LIBRARY_NAME) != 0) library = scratch_printf("%s:%s", library, other);
    }
    environment_set("LD_PRELOAD", library);
    prepend("ASAN_OPTIONS", "verify_asan_link_order=0"); /* else an ASan binary exits when a preload comes first */
}

static void name_command(char **words) {
    size_t count = 0;
    while (words[count]) count++;
    const char *command = shell_command((const char *const *)words, count);
    if (command && !getenv(COMMAND_VARIABLE)) environment_set(COMMAND_VARIABLE, command);
}

const char *environment_prepare(const struct request *request) {
    const char *library = library_preloadable_path();
    make_temporary();
    preload(library);
    prepend(COLLECT_VARIABLE, temporary.records);
    name_command(request->words);
    for (size_t i = 0; i < OPTION_COUNT; i++) {
        const struct option_info *option = &option_table[i];
        if (option->type != TYPE_FILE && option->type != TYPE_FILE_OR_FOLDER) continue;
        const char *pattern = *(const char *const *)option_value(&request->options, option);
        if (pattern) environment_set(scratch_printf(OPTION_PREFIX "%s", option->name), pattern);
    }
    return temporary.records;
}
