#include "cli/dumps.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/environment.h"
#include "cli/fail.h"
#include "process/dump_variables.h"
#include "util/scratch.h"
#include "util/text.h"

static const char *folder, *behind_link;

static void remove_folder(void) {
    if (behind_link) rmdir(behind_link);
    remove(folder);
}

/* The processes must find the same folder, whatever their own %p or %q. */
static const char *make_kept_folder(const char *pattern) {
    const char *kept = flags_expand(pattern);
    if (mkdir(kept, 0777) != 0 && errno != EEXIST) fail("cannot keep dumps in %s: %s", kept, strerror(errno));
    environment_set(OPTION_PREFIX "KEEP_DUMP", text_replaced(kept, '%', "%%"));
    return kept;
}

/* A dump that is to be kept is written on the disk where it will stay. The link hides any % from the driver. */
static void make_folder(const char *records, const char *kept) {
    folder = scratch_printf("%s" DUMP_FOLDER_SUFFIX, records);
    if (kept && !(behind_link = mkdtemp((char *)scratch_printf("%s/.cudacheck.XXXXXX", kept))))
        fail("cannot keep dumps in %s: %s", kept, strerror(errno));
    atexit(remove_folder);
    if ((kept ? symlink(behind_link, folder) : mkdir(folder, 0700)) != 0)
        fail("cannot create %s: %s; set TMPDIR", folder, strerror(errno));
    environment_set(DUMP_FILE, scratch_printf("%s%s", folder, DUMP_FILE_NAME));
}

static void insist_on_abort(void) {
    struct text others = {0};
    bool skips = false;
    char *flags = (char *)scratch_printf("%s", dump_variable_is_set(DUMP_FLAGS) ? getenv(DUMP_FLAGS) : "");
    for (const char *flag; (flag = strsep(&flags, ","));) {
        skips |= strstr(flag, DUMP_SKIP_ABORT) != NULL;
        if (!strstr(flag, DUMP_SKIP_ABORT)) text_add(&others, "%s%s", others.length ? "," : "", flag);
    }
    if (skips) {
        say("warning: leaving " DUMP_SKIP_ABORT " out of " DUMP_FLAGS ": with it the driver swallows faults");
        environment_set(DUMP_FLAGS, text_chars(&others));
    }
    if (!dump_variable_is_set(DUMP_FLAGS)) unsetenv(DUMP_FLAGS);
    if (dump_variable_is_off(DUMP_CPU_TOO)) {
        say("warning: unsetting " DUMP_CPU_TOO ": with it off the driver swallows faults");
        unsetenv(DUMP_CPU_TOO);
    }
}

const char *dumps_arm(const struct request *request, const char *records) {
    const struct options *options = &request->options;
    if (options->blame != BLAME_DUMP && request->from_flag[OPTION_KEEP_DUMP])
        say("warning: --keep-dump does nothing without --blame=dump");
    if (options->blame != BLAME_DUMP || options->disable) return NULL;
    if (dump_variable_is_off(DUMP_ON_EXCEPTION)) {
        say("warning: " DUMP_ON_EXCEPTION " switches dumps off; using progress");
        environment_set(OPTION_PREFIX "BLAME", blame_names[BLAME_PROGRESS]);
        return NULL;
    }
    insist_on_abort();
    if (!dump_variable_is_on(DUMP_ON_EXCEPTION)) environment_set(ARMED_VARIABLE, "1");
    environment_set(DUMP_ON_EXCEPTION, "1");

    /* Whoever asked for dumps without us gets them as they would be without us. */
    bool is_users_wish = !getenv(ARMED_VARIABLE) || dump_variable_is_on(DUMP_ON_REQUEST);
    if (!is_users_wish && !getenv(DUMP_FLAGS)) {
        environment_set(DUMP_FLAGS, DUMP_LIGHT_FLAGS);
        if (!getenv(DUMP_LIGHT)) environment_set(DUMP_LIGHT, "1");
    }
    bool has_own_file = dump_variable_is_set(DUMP_FILE) && !dump_file_is_a_wrappers();
    if (has_own_file && options->keep_dump) say("warning: dumps go where " DUMP_FILE " says, not to --keep-dump");
    if (has_own_file && !glob_matches("@([|]*|*%p*)", getenv(DUMP_FILE)))
        say("warning: " DUMP_FILE " has no %%p, so processes can overwrite each other's dumps");
    if (!has_own_file && (!is_users_wish || options->keep_dump))
        make_folder(records, options->keep_dump ? make_kept_folder(options->keep_dump) : NULL);
    return folder;
}
