#include "checks/fault/dump_config.h"

#include <glob.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "api/dump_abi.h"
#include "process/coverage.h"
#include "process/driver.h"
#include "process/dump_variables.h"
#include "process/settings.h"
#include "state/needs.h"
#include "util/path.h"

atomic_bool dump_config_is_on;
static atomic_bool takes_requests;
static char pattern[PATH_MAX];
static bool is_a_wrappers;
static struct stat earlier; /* of the file that was in the dump's place when that was chosen */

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

static void note_earlier_file(void) {
    char path[PATH_MAX];
    if (find_newest(path)) stat(path, &earlier);
}

static void set_pattern(const char *file) {
    snprintf(pattern, sizeof pattern, "%s", file && *file ? file : DRIVERS_DEFAULT_FILE);
}

static void note_swallowing(void) {
    coverage_add_gap("the driver swallows them, since it is to write a dump and not abort", "faults of kernels");
}

static void switch_on(bool aborts) {
    if (!aborts) note_swallowing();
    if (!aborts || dump_config_is_on) return;
    note_earlier_file();
    needs.proof = dump_config_is_on = true;
}

void dump_config_note(void) {
    set_pattern(getenv(DUMP_FILE));
    is_a_wrappers = dump_file_is_a_wrappers();
    takes_requests = dump_variable_is_on(DUMP_ON_REQUEST);
    if (!dump_variable_is_on(DUMP_ON_EXCEPTION)) return;
    switch_on(!glob_matches("*" DUMP_SKIP_ABORT "*", getenv(DUMP_FLAGS)) && !dump_variable_is_off(DUMP_CPU_TOO));
}

/* A context gets the global settings as it begins, and its flags can switch dumps on as well. */
void dump_config_note_context(void *handle) {
    if (dump_config_is_on || DRIVER(cuCtxPushCurrent_v2, handle) != CODE_SUCCESS) return;
    bool is_on = false;
    bool aborts = true;
    int generation = 0;
    DRIVER(cuCoredumpGetAttribute, DUMP_IS_ON, &is_on, &(size_t){sizeof is_on});
    DRIVER(cuCtxPopCurrent_v2, &handle);
    if (!is_on) return;
    DRIVER(cuCoredumpGetAttributeGlobal, DUMP_ABORTS, &aborts, &(size_t){sizeof aborts});
    DRIVER(cuCoredumpGetAttributeGlobal, DUMP_GENERATION, &generation, &(size_t){sizeof generation});
    switch_on(aborts && !(generation & GENERATION_SKIPS_ABORT));
}

void dump_config_note_setting(int attribute, const void *value) {
    if (attribute == DUMP_TAKES_REQUESTS) takes_requests |= *(const bool *)value;
    bool skips_abort = attribute == DUMP_ABORTS
                           ? !*(const bool *)value
                           : attribute == DUMP_GENERATION && *(const int *)value & GENERATION_SKIPS_ABORT;
    if (skips_abort && dump_config_is_on) note_swallowing();
    if (attribute != DUMP_PATH) return;
    set_pattern(value);
    is_a_wrappers = false;
    note_earlier_file();
}

const char *dump_config_find_dump(char path[PATH_MAX]) {
    struct stat now;
    if (pattern[0] == '|') return "the dump went to a command, as " DUMP_FILE " asks";
    bool is_stale = find_newest(path) && stat(path, &now) == 0 && S_ISREG(now.st_mode) &&
                    now.st_ino == earlier.st_ino && memcmp(&now.st_mtim, &earlier.st_mtim, sizeof now.st_mtim) == 0;
    return is_stale ? "the driver wrote no dump over that of an earlier process" : NULL;
}

bool dump_config_file_is_shared(void) { return !strstr(pattern, "%p"); }

bool dump_config_takes_requests(void) { return takes_requests; }

bool dump_config_is_a_wrappers(void) { return is_a_wrappers; }

void dump_config_undo_if_unwanted(void) {
    if (!getenv(ARMED_VARIABLE) || (settings()->blame == BLAME_DUMP && !settings()->disable)) return;
    unsetenv(ARMED_VARIABLE);
    unsetenv(DUMP_ON_EXCEPTION);
    if (dump_file_is_a_wrappers()) unsetenv(DUMP_FILE);
    if (!dump_flags_are_light()) return;
    unsetenv(DUMP_FLAGS);
    unsetenv(DUMP_LIGHT);
}
