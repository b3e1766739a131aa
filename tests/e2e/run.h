/* Runs a shell command in a folder of its own, with the fake CUDA on the library path, and reads what it left.
 * The command can use:
 *   $T         the folder of the test programs
 *   $LIBRARY   the library
 *   cudacheck  the wrapper
 *   checked    a prefix that preloads the library and reports to report.jsonl
 *   on_host    a prefix for a tool that is not checked, and so need not be emulated
 * EMULATED is 1 under qemu, where the compilers and common tools on PATH are those for the emulated processor.
 * SANITIZED is 1 under make sanitize, which turns off the tests of memory use and of how the library is linked.
 * UNDER_TSAN turns off more, since TSan starts a thread, writes a file at start-up and has its own way with signals. */
#pragma once

#include <criterion/criterion.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>

struct run {
    int status;
    char *out, *err;
    json_t *records; /* of report.jsonl */
    json_t *errors;  /* the findings among them that are errors */
    json_t *summary; /* the last */
};

struct run run(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* The value at a path such as "stack.0.line", as compact JSON but for a string's quotes. "none" if there is none. */
const char *at(json_t *value, const char *path);

size_t occurrences(const char *text, const char *part);

/* The run's one error. */
json_t *only_error(struct run run);

/* The run's one warning. */
json_t *only_warning(struct run run);

/* Asserts that the first frame of `stack` is the line marked "// here: MARK". */
void assert_points_at(json_t *holder, const char *stack, const char *mark);

#define SCATTER "void scatter<float, 2>(float*, unsigned long)"

/* Asserts that the run's one error surely blames the launch of that kernel on the marked line. */
void assert_blames_scatter(struct run run, const char *mark);

#define ASSERT_AT(value, path, expected) \
    cr_assert_str_eq(at(value, path), expected, "%s is not %s in %s", path, expected, json_dumps(value, 0))
#define ASSERT_HAS(text, part) cr_assert(strstr(text, part), "no \"%s\" in:\n%s", part, text)
#define ASSERT_TIMES(text, part, count) \
    cr_assert_eq(occurrences(text, part), count, "\"%s\" is not %d times in:\n%s", part, count, text)
#define ASSERT_STATUS(run, expected) \
    cr_assert_eq((run).status, expected, "status %d, not %d:\n%s", (run).status, expected, (run).err)
#define ASSERT_SILENT(run) cr_assert_str_empty((run).err, "it printed:\n%s", (run).err)
/* Each word of a variable that make sets. */
#define EACH_IN(word, variable) \
    for (char *rest_ = strdupa(getenv(variable) ?: "unset"), *(word); ((word) = strsep(&rest_, " "));)
#define EACH(item, ...) for (const char *const *item = (const char *const[]){__VA_ARGS__, NULL}; *(item); (item)++)
