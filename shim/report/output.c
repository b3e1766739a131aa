#include "report/output.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/fork_guard.h"
#include "core/path.h"
#include "core/scratch.h"
#include "core/settings.h"
#include "core/text.h"
#include "report/sink.h"

enum { NESTED_WRAPPERS_MAX = 8 };

struct destination {
    struct sink sink;
    bool failed;
};

static struct destination log_file;
static struct destination report_file;
static struct destination collect_files[NESTED_WRAPPERS_MAX];

void output_warning(const char *format, ...) {
    va_list args;
    va_start(args, format);
    sink_write(STDERR_FILENO, text_message("warning: ", format, args));
    va_end(args);
}

void output_message(const char *format, ...) {
    va_list args;
    va_start(args, format);
    output_text(text_message("", format, args));
    va_end(args);
}

static void give_up(struct destination *to, const char *role, const char *path, int error) {
    to->failed = true;
    sink_close(&to->sink);
    output_warning("cannot write the %s %s: %s; findings go to stderr", role, path, strerror(error));
}

static void deliver(struct destination *to, const char *role, const char *path, bool create, const char *text) {
    int error = sink_is_open(&to->sink) ? 0 : sink_open(&to->sink, path, create);
    if (!error) error = sink_append(&to->sink, text);
    if (error) give_up(to, role, path, error);
}

static void deliver_to_pattern(struct destination *to, const char *role, const char *pattern, const char *text) {
    char path[PATH_MAX];
    if (!path_expand(pattern, path)) {
        give_up(to, role, pattern, ENAMETOOLONG);
    } else if (path_is_folder(pattern)) {
        if (!to->sink.is_open) mkdir(path, 0777);
        deliver(to, role, scratch_printf("%s%s.%d.jsonl", path, path_host(), getpid()), true, text);
    } else {
        deliver(to, role, path, true, text);
    }
}

void output_text(const char *text) {
    if (settings()->log && !log_file.failed) deliver_to_pattern(&log_file, "log", settings()->log, text);
    if (!settings()->log || log_file.failed || report_file.failed) sink_write(STDERR_FILENO, text);
}

void output_report(const char *line) {
    if (!report_file.failed) deliver_to_pattern(&report_file, "report", settings()->report, line);
}

/* These are never created here: a process that outlives its wrapper must leave nothing behind. */
void output_collect(const char *line) {
    const char *paths = settings_collect_paths();
    for (size_t i = 0; *paths && i < NESTED_WRAPPERS_MAX; i++) {
        const char *end = strchrnul(paths, ':');
        const char *path = scratch_printf("%.*s", (int)(end - paths), paths);
        if (!collect_files[i].failed) deliver(&collect_files[i], "wrapper's file", path, false, line);
        if (collect_files[i].failed) chmod(path, COLLECT_MODE_INCOMPLETE);
        paths = *end ? end + 1 : end;
    }
}

bool output_wants_records(void) { return settings()->report || settings_collect_paths(); }

bool output_wants_color(void) {
    const char *terminal = getenv("TERM");
    bool is_dumb = terminal && strcmp(terminal, "dumb") == 0;
    return !settings()->log && !getenv("NO_COLOR") && !is_dumb && isatty(STDERR_FILENO);
}

/* A path can hold the process id. */
static void reopen(void) {
    int saved_errno = errno;
    sink_close(&log_file.sink);
    sink_close(&report_file.sink);
    errno = saved_errno;
}

IN_FORKED_CHILD(reopen)
