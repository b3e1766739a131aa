#include "run.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>

static const char PREAMBLE[] =
    "unset RANK SLURM_PROCID NO_COLOR GITHUB_WORKSPACE CI_PROJECT_DIR MAKEFLAGS MAKELEVEL ${!CUDACHECK_@}\n"
    "export LIBRARY=$BUILT/libcudacheck.so HOST_PATH=$PATH PATH=$BUILT:${TOOLS:+$TOOLS:}$PATH\n"
    "export LD_LIBRARY_PATH=$T/fake XDG_CACHE_HOME=$FOLDER/.cache\n"
    "ulimit -Sc 0\n"
    "checked() { LD_PRELOAD=$LIBRARY CUDACHECK_REPORT=report.jsonl \"$@\"; }\n"
    "on_host() { PATH=$HOST_PATH \"$@\"; }\n"
    "eval \"$COMMAND\"";

static char *read_file(const char *folder, const char *name) {
    char path[256];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "r");
    char *text = NULL;
    bool is_empty = !file || getdelim(&text, &(size_t){0}, '\0', file) < 0;
    if (file) fclose(file);
    if (is_empty) free(text);
    return is_empty ? strdup("") : text;
}

static void read_report(struct run *run, char *lines) {
    for (char *line; (line = strsep(&lines, "\n")) && *line;) {
        json_error_t error;
        json_t *record = json_loads(line, 0, &error);
        if (!record && json_error_code(&error) == json_error_numeric_overflow) {
            record = json_loads(line, JSON_DECODE_INT_AS_REAL, &error);
        }
        cr_assert(record, "%s in the line %s", error.text, line);
        json_array_append(run->records, record);
        bool is_finding = strcmp(at(record, "type"), "finding") == 0;
        if (is_finding && strcmp(at(record, "severity"), "error") == 0) json_array_append(run->errors, record);
        if (strcmp(at(record, "type"), "summary") == 0) run->summary = record;
    }
}

struct run run(const char *format, ...) {
    char command[4096];
    va_list args;
    va_start(args, format);
    vsnprintf(command, sizeof command, format, args);
    va_end(args);

    char folder[] = "/tmp/cudacheck-test.XXXXXX";
    cr_assert(getenv("ROOT") && mkdtemp(folder), "run the tests with make test");
    setenv("COMMAND", command, true);
    setenv("PREAMBLE", PREAMBLE, true);
    setenv("FOLDER", folder, true);
    setenv("LIMIT", SANITIZED || EMULATED ? "500" : "200", true);
    int status = system("cd $FOLDER && timeout $LIMIT bash -c \"$PREAMBLE\" >.out 2>.err </dev/null");
    struct run run = {WEXITSTATUS(status), read_file(folder, ".out"), read_file(folder, ".err"), json_array(),
                      json_array()};
    char *report = read_file(folder, "report.jsonl");
    cr_assert_eq(system("rm -r $FOLDER"), 0);
    read_report(&run, report);
    free(report);
    return run;
}

const char *at(json_t *value, const char *path) {
    char copy[128];
    snprintf(copy, sizeof copy, "%s", path);
    for (char *rest = copy, *step; value && (step = strsep(&rest, "."));) {
        value = json_is_array(value) ? json_array_get(value, strtoul(step, NULL, 10)) : json_object_get(value, step);
    }
    if (!value) return "none";
    return json_is_string(value) ? json_string_value(value) : json_dumps(value, JSON_COMPACT | JSON_ENCODE_ANY);
}

size_t occurrences(const char *text, const char *part) {
    size_t count = 0;
    for (; (text = strstr(text, part)); text++) count++;
    return count;
}

json_t *only_error(struct run run) {
    cr_assert_eq(json_array_size(run.errors), 1, "%zu errors, not 1:\n%s", json_array_size(run.errors), run.err);
    return json_array_get(run.errors, 0);
}

json_t *only_warning(struct run run) {
    ASSERT_AT(run.summary, "warnings", "1");
    size_t i;
    json_t *record = NULL;
    json_array_foreach(run.records, i, record) {
        if (strcmp(at(record, "severity"), "warning") == 0) break;
    }
    return record;
}

void assert_points_at(json_t *holder, const char *stack, const char *mark) {
    char file[64];
    char line[64];
    snprintf(file, sizeof file, "%s.0.file", stack);
    snprintf(line, sizeof line, "%s.0.line", stack);
    struct run source = run("cd $ROOT; sed -n '%sp' '%s'", at(holder, line), at(holder, file));
    char comment[64];
    snprintf(comment, sizeof comment, "// %s%s\n", strcmp(mark, "mistake") == 0 ? "" : "here: ", mark);
    cr_assert(strstr(source.out, comment), "not at %s: %s", mark, json_dumps(holder, 0));
}

void assert_blames_scatter(struct run run, const char *mark) {
    ASSERT_AT(only_error(run), "certain", "true");
    ASSERT_AT(only_error(run), "launches.0.kernel", SCATTER);
    ASSERT_AT(only_error(run), "launches.1", "none");
    assert_points_at(only_error(run), "launches.0.stack", mark);
}
