#include "report/output.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "process/fork_guard.h"
#include "process/settings.h"
#include "report/backlog.h"
#include "report/inherited.h"
#include "util/path.h"
#include "util/scratch.h"
#include "util/text.h"

enum { NESTED_WRAPPERS_MAX = 8 };

struct destination {
    struct sink sink;
    bool failed;
};

static struct destination log_file;
static struct destination report_file;
static struct destination collect_files[NESTED_WRAPPERS_MAX];

static void to_stderr(const char *text) {
    if (sink_stderr_can_stall() || !backlog_is_empty(BACKLOG_STDERR)) {
        backlog_add(BACKLOG_STDERR, NULL, text, NULL);
    } else {
        sink_offer_to_stderr(text, &(size_t){0});
    }
}

void output_warning(const char *format, ...) {
    va_list args;
    va_start(args, format);
    to_stderr(text_message("warning: ", format, args));
    va_end(args);
}

void output_message(const char *format, ...) {
    va_list args;
    va_start(args, format);
    output_text(text_message("", format, args));
    va_end(args);
}

/* Null past the last. */
static const char *collect_path(size_t index) {
    const char *paths = settings_collect_paths();
    for (size_t i = 0; paths && *paths && i < NESTED_WRAPPERS_MAX; i++) {
        const char *end = strchrnul(paths, ':');
        if (i == index) return scratch_printf("%.*s", (int)(end - paths), paths);
        paths = *end ? end + 1 : end;
    }
    return NULL;
}

static void give_up(struct destination *to, const char *role, const char *path, int error) {
    to->failed = true;
    sink_close(&to->sink);
    output_warning("cannot write the %s %s: %s; findings go to stderr", role, path, strerror(error));
}

static void give_up_on_option(struct destination *to, const char *role, const char *pattern, int error) {
    if (to->failed) return;
    char path[PATH_MAX];
    give_up(to, role, path_expand(pattern, path) ? path : pattern, error);
    const char *wrappers;
    for (size_t i = 0; (wrappers = collect_path(i)); i++) {
        if (!collect_files[i].failed) chmod(wrappers, COLLECT_MODE_UNSAVED);
    }
}

static void log_failed(const char *text, int error) {
    give_up_on_option(&log_file, "log", settings()->log, error);
    if (!report_file.failed) to_stderr(text);
}

static void report_failed(const char *line, int error) {
    (void)line;
    give_up_on_option(&report_file, "report", settings()->report, error);
}

static int open_pattern(struct sink *sink, const char *pattern) {
    char path[PATH_MAX];
    if (!path_expand(pattern, path)) return ENAMETOOLONG;
    if (!path_is_folder(pattern)) return sink_open(sink, path, true);
    mkdir(path, 0777);
    return sink_open(sink, scratch_printf("%s%s.%d.jsonl", path, path_host(), getpid()), true);
}

static void deliver(struct sink *sink, const char *pattern, const char *text, enum backlog backlog,
                    backlog_failure *on_failure) {
    int error = sink_is_open(sink) ? 0 : open_pattern(sink, pattern);
    if (!error && sink->can_stall) {
        backlog_add(backlog, sink, text, on_failure);
    } else if (!error) {
        error = sink_append(sink, text);
    }
    if (error) on_failure(text, error);
}

void output_text(const char *text) {
    bool has_log = settings()->log && !log_file.failed;
    if (has_log) deliver(&log_file.sink, settings()->log, text, BACKLOG_LOG, log_failed);
    if (!has_log || report_file.failed) to_stderr(text);
}

void output_report(const char *line) {
    if (!report_file.failed) deliver(&report_file.sink, settings()->report, line, BACKLOG_REPORT, report_failed);
}

/* These are never created here: a process that outlives its wrapper must leave nothing behind. */
void output_collect(const char *line) {
    const char *path;
    for (size_t i = 0; (path = collect_path(i)); i++) {
        struct destination *to = &collect_files[i];
        if (to->failed) continue;
        int error = sink_is_open(&to->sink) ? 0 : sink_open(&to->sink, path, false);
        if (!error) error = sink_append(&to->sink, line);
        if (error) give_up(to, "wrapper's file", path, error);
        if (error) chmod(path, COLLECT_MODE_INCOMPLETE);
    }
}

bool output_wants_records(void) { return settings()->report || settings_collect_paths(); }

bool output_is_terminal(void) {
    const char *terminal = getenv("TERM");
    bool is_dumb = terminal && strcmp(terminal, "dumb") == 0;
    return !settings()->log && !is_dumb && inherited_is_intact(STDERR_FILENO) && isatty(STDERR_FILENO);
}

bool output_wants_color(void) { return !getenv("NO_COLOR") && output_is_terminal(); }

/* A path can hold the process id. */
static void reopen(void) {
    int saved_errno = errno;
    sink_close(&log_file.sink);
    sink_close(&report_file.sink);
    errno = saved_errno;
}

IN_FORKED_CHILD(reopen)
