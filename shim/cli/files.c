#include "cli/files.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/fail.h"
#include "cli/formats.h"
#include "cli/records.h"
#include "process/preloadable.h"
#include "report/rank.h"
#include "util/path.h"
#include "util/scratch.h"

static const struct {
    const char *flag;
    format_writer *write;
} formats[FORMAT_COUNT] = {
    [FORMAT_JUNIT] = {"--junit", junit_write},
    [FORMAT_SARIF] = {"--sarif", sarif_write},
    [FORMAT_BASELINE] = {"--gen-suppressions", baseline_write},
};

struct output {
    const char *flag, *path;
    bool starts_afresh;
    bool is_named_alike; /* by a flag, for every rank */
};

static bool is_standard_stream(const char *path) {
    return starts_with(path, "/dev/std") || starts_with(path, "/dev/fd/");
}

static bool is_plain_file(const char *path, struct stat *status) {
    return path && !is_standard_stream(path) && stat(path, status) == 0 && S_ISREG(status->st_mode);
}

static bool are_one_file(const char *first, const char *second) {
    struct stat a;
    struct stat b;
    return is_plain_file(first, &a) && is_plain_file(second, &b) && a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

static void check_folder(const char *path) {
    if (access(path, W_OK | X_OK) != 0) fail("cannot write in %s: %s", path, strerror(errno));
}

/* Opening a pipe would wait for its reader, and closing it would end the reading. */
static void check_writable(const char *path, bool creates) {
    struct stat status;
    bool exists = stat(path, &status) == 0;
    if (path_is_folder(path)) {
        if (mkdir(path, 0777) != 0 && errno != EEXIST) fail("cannot write in %s: %s", path, strerror(errno));
        check_folder(path);
    } else if (!exists && !creates) {
        check_folder(scratch_printf("%.*s", (int)(file_name_of(path) - path), path));
    } else if (!exists || S_ISREG(status.st_mode) || S_ISDIR(status.st_mode)) {
        int fd = open(path, O_WRONLY | O_CREAT, 0666);
        if (fd < 0) fail("cannot write %s: %s", path, strerror(errno));
        close(fd);
    }
}

/* Of a path that differs between processes, only the folder that they share can be checked. */
static struct output of_library(const struct request *request, int option, const char *flag, const char *pattern) {
    if (!pattern || request->merges) return (struct output){0};
    if (!path_varies(pattern))
        return (struct output){flag, flags_expand(pattern), request->from_flag[option], request->from_flag[option]};
    char *folder = (char *)scratch_printf("%s", pattern);
    while (path_varies(folder)) *strrchr(folder, '%') = '\0';
    folder[file_name_of(folder) - folder] = '\0';
    check_folder(flags_expand(folder));
    return (struct output){0};
}

static void refuse_to_overwrite_input(const struct request *request, struct output output, bool is_baseline) {
    if (!is_baseline && are_one_file(output.path, request->rules_path))
        fail("%s would overwrite the suppressions, %s", output.flag, output.path);
    bool is_report = request->merges && records_look_like_report(output.path);
    for (char **word = request->words; request->merges && *word; word++) is_report |= are_one_file(output.path, *word);
    if (is_report) fail("%s would overwrite a report, %s", output.flag, output.path);
}

/* As when --junit is taken for a switch. */
static void refuse_to_overwrite_program(const struct request *request, struct output output) {
    char found[PATH_MAX];
    char start[sizeof ELFMAG] = "";
    FILE *file = is_plain_file(output.path, &(struct stat){0}) ? fopen(output.path, "r") : NULL;
    if (!file) return;
    bool is_program = fgets(start, sizeof start, file) && (starts_with(start, ELFMAG) || starts_with(start, "#!"));
    fclose(file);
    if (is_program ||
        (!request->merges && are_one_file(output.path, preloadable_search(request->words[0], found, sizeof found)))) {
        fail("%s would overwrite a program, %s", output.flag, output.path);
    }
}

/* Under a launcher, each rank has a wrapper of its own. */
static void warn_if_shared(const struct request *request, struct output output) {
    struct rank rank = rank_of_process();
    if (request->merges || rank.world_size < 2 || !output.is_named_alike ||
        !is_plain_file(output.path, &(struct stat){0}))
        return;
    say("warning: the wrappers of all %ld ranks overwrite %s, if they share it; use --report=FOLDER/ and cudacheck "
        "report",
        rank.world_size, output.path);
}

void files_prepare(const struct request *request) {
    struct output outputs[FORMAT_COUNT + 2] = {
        [FORMAT_COUNT] = of_library(request, OPTION_LOG, "--log", request->options.log),
        of_library(request, OPTION_REPORT, "--report", request->options.report),
    };
    for (int i = 0; i < FORMAT_COUNT; i++)
        outputs[i] =
            (struct output){formats[i].flag, request->files[i], i != FORMAT_BASELINE, !request->file_varies[i]};
    for (size_t i = 0; i < COUNT_OF(outputs); i++) {
        if (!outputs[i].path) continue;
        refuse_to_overwrite_input(request, outputs[i], i == FORMAT_BASELINE);
        refuse_to_overwrite_program(request, outputs[i]);
        check_writable(outputs[i].path, i < FORMAT_COUNT || outputs[i].starts_afresh);
        warn_if_shared(request, outputs[i]);
        for (size_t own = 0; own < i && own < FORMAT_COUNT; own++) {
            if (are_one_file(outputs[own].path, outputs[i].path))
                fail("%s and %s name the same file, %s", outputs[own].flag, outputs[i].flag, outputs[i].path);
        }
    }
    for (const struct output *output = outputs; output < outputs + COUNT_OF(outputs); output++) {
        if (output->starts_afresh && is_plain_file(output->path, &(struct stat){0}) && truncate(output->path, 0) != 0) {
            fail("cannot empty %s: %s", output->path, strerror(errno));
        }
    }
}

/* It is cut to size afterwards: a baseline that is being extended then survives a full disk. */
static bool write_file(const char *path, format_writer *write, const struct verdict *verdict) {
    int fd = open(path, O_WRONLY | O_CREAT | (is_standard_stream(path) ? O_APPEND : 0), 0666);
    FILE *file = fd < 0 ? NULL : fdopen(fd, "w");
    if (!file) return false;
    write(file, verdict);
    bool is_written = fflush(file) == 0 && !ferror(file);
    if (is_written && is_plain_file(path, &(struct stat){0})) is_written = ftruncate(fd, ftell(file)) == 0;
    return fclose(file) == 0 && is_written;
}

void files_write(struct verdict *verdict) {
    const char *const *paths = verdict->request->files;
    bool is_written[FORMAT_COUNT] = {false};
    const char *failed = NULL;
    for (int i = 0; i < FORMAT_COUNT; i++) {
        bool has_nothing_to_go_by = i == FORMAT_BASELINE && !verdict->tally->processes &&
                                    !verdict->tally->findings.count && !verdict->has_passed;
        if (!paths[i] || has_nothing_to_go_by) continue;
        is_written[i] = write_file(paths[i], formats[i].write, verdict);
        if (is_written[i]) continue;
        say("error: cannot write %s: %s", paths[i], strerror(errno));
        failed = paths[i];
    }
    if (!failed) return;
    *verdict = verdict_on_failure(*verdict, scratch_printf("%s could not be written", failed));
    for (int i = 0; i < FORMAT_COUNT; i++) {
        bool holds_verdict = i != FORMAT_BASELINE && is_written[i] && is_plain_file(paths[i], &(struct stat){0});
        if (holds_verdict) write_file(paths[i], formats[i].write, verdict);
    }
}
