#include "process/settings.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>

#include "process/dump_variables.h"

static pthread_once_t once = PTHREAD_ONCE_INIT;
static struct options options;
static struct settings_problem *problems;
static const char *collect_paths;
static bool lacks_dumps, limits_waits;
const struct options *_Atomic settings_once_read;

static void remember(const char *assignment, const struct option_info *option, void *data) {
    struct settings_problem ***end = data;
    struct settings_problem *problem = calloc(1, sizeof *problem + strlen(assignment) + 1);
    if (!problem) return;
    problem->option = option;
    memcpy(problem->assignment, assignment, strlen(assignment) + 1);
    **end = problem;
    *end = &problem->next;
}

static void read_environment(void) {
    int saved_errno = errno;
    struct settings_problem **end = &problems;
    options_read(&options, remember, &end);
    const char *paths = getenv(COLLECT_VARIABLE);
    if (paths && *paths) collect_paths = strdup(paths) ?: paths;
    lacks_dumps = options.blame == BLAME_DUMP && !(collect_paths && dump_variable_is_on(DUMP_ON_EXCEPTION));
    if (lacks_dumps) options.blame = BLAME_PROGRESS;
    const char *limit = getenv(OPTION_PREFIX "SYNC_LIMIT");
    limits_waits = limit && strpbrk(limit, "0123456789");
    errno = saved_errno;
}

const struct options *settings_read(void) {
    pthread_once(&once, read_environment);
    settings_once_read = &options;
    return &options;
}

const struct settings_problem *settings_problems(void) {
    settings();
    return problems;
}

const char *settings_collect_paths(void) {
    settings();
    return collect_paths;
}

bool settings_limit_waits(void) {
    settings();
    return limits_waits;
}

bool settings_lack_dumps(void) {
    settings();
    return lacks_dumps;
}
