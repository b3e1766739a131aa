#include "dump/arming.h"

#include <glob.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/coverage.h"
#include "core/dump_variables.h"
#include "core/path.h"
#include "core/settings.h"

#define DRIVERS_DEFAULT_FILE "core_%t_%h_%p.nvcudmp"

atomic_bool arming_is_on;
static char pattern[PATH_MAX];
static bool is_a_wrappers;
static struct stat earlier; /* of the file that was in the dump's place when CUDA started */

/* %t is the time of the dump, which we can only leave open. */
static void expand(char path[PATH_MAX], bool as_glob) {
    size_t length = 0;
    for (const char *at = pattern; *at && length < PATH_MAX - HOST_NAME_MAX - 1; at++) {
        int placeholder = at[0] == '%' && at[1] && strchr("pht", at[1]) ? *++at : 0;
        const char *escape = as_glob && strchr("*?[\\", *at) ? "\\" : "";
        length += (size_t)(placeholder == 'p'   ? sprintf(path + length, "%d", getpid())
                           : placeholder == 'h' ? sprintf(path + length, "%s", path_host())
                           : placeholder == 't' ? sprintf(path + length, "*")
                                                : sprintf(path + length, "%s%c", escape, *at));
    }
}

static bool find_newest(char path[PATH_MAX]) {
    glob_t found;
    expand(path, true);
    bool exists = glob(path, 0, NULL, &found) == 0;
    if (exists) {
        snprintf(path, PATH_MAX, "%s", found.gl_pathv[found.gl_pathc - 1]);
    } else {
        expand(path, false);
    }
    globfree(&found);
    return exists;
}

void arming_note(void) {
    if (!dump_variable_is_on(DUMP_ON_EXCEPTION)) return;
    if (glob_matches("*" DUMP_SKIP_ABORT "*", getenv(DUMP_FLAGS)) || dump_variable_is_off(DUMP_CPU_TOO)) {
        coverage_add_gap("the driver swallows them, since it is to write a dump and not abort", "faults of kernels");
        return;
    }
    snprintf(pattern, sizeof pattern, "%s", dump_variable_is_set(DUMP_FILE) ? getenv(DUMP_FILE) : DRIVERS_DEFAULT_FILE);
    is_a_wrappers = dump_file_is_a_wrappers();
    char path[PATH_MAX];
    if (find_newest(path)) stat(path, &earlier);
    arming_is_on = true;
}

const char *arming_find_dump(char path[PATH_MAX]) {
    struct stat now;
    if (pattern[0] == '|') return "the dump went to a command, as " DUMP_FILE " asks";
    bool is_stale = find_newest(path) && stat(path, &now) == 0 && S_ISREG(now.st_mode) &&
                    now.st_ino == earlier.st_ino && memcmp(&now.st_mtim, &earlier.st_mtim, sizeof now.st_mtim) == 0;
    return is_stale ? "the driver wrote no dump over that of an earlier process" : NULL;
}

bool arming_file_is_shared(void) { return !strstr(pattern, "%p"); }

bool arming_is_a_wrappers(void) { return is_a_wrappers; }

void arming_undo_if_unwanted(void) {
    if (!getenv(ARMED_VARIABLE) || (settings()->blame == BLAME_DUMP && !settings()->disable)) return;
    unsetenv(ARMED_VARIABLE);
    unsetenv(DUMP_ON_EXCEPTION);
    if (dump_file_is_a_wrappers()) unsetenv(DUMP_FILE);
}
