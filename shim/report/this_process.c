#include "report/this_process.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "report/origin.h"
#include "report/rank.h"
#include "util/scratch.h"
#include "util/shell.h"
#include "util/text.h"

static const char *program, *script, *command;

static struct text command_line(const char *process) {
    struct text line = {0};
    char chunk[4096];
    int fd = open(scratch_printf("/proc/%s/cmdline", process), O_RDONLY | O_CLOEXEC);
    if (fd < 0) return line;
    for (ssize_t length; (length = read(fd, chunk, sizeof chunk)) > 0;) text_append(&line, chunk, (size_t)length);
    close(fd);
    return line;
}

static const char **words_of(struct text line, size_t *count) {
    const char *end = text_chars(&line) + line.length;
    *count = 0;
    for (const char *word = text_chars(&line); word < end; word += strlen(word) + 1) ++*count;
    const char **words = scratch_alloc(*count * sizeof *words);
    if (!words) *count = 0;
    for (size_t i = 0; i < *count; i++) words[i] = i ? strchr(words[i - 1], '\0') + 1 : line.chars;
    return words;
}

/* A worker of Python's multiprocessing cannot be run by itself. */
static void keep_command(const char **words, size_t count) {
    if (count && strcmp(words[count - 1], "--multiprocessing-fork") == 0)
        words = words_of(command_line(scratch_printf("%d", getppid())), &count);
    const char *line = shell_command(words, count);
    command = line ? strdup(line) : NULL;
}

/* A worker, a rank or a test can depend on the folder, the variables and the input that its parent gives it. */
const char *this_process_command(void) {
    const char *wrappers = getenv(COMMAND_VARIABLE);
    return wrappers && *wrappers ? wrappers : command ? command : "PROGRAM";
}

const char *const *this_process_read_command(size_t *count) {
    const char **words = words_of(command_line("self"), count);
    keep_command(words, *count);
    struct origin origin;
    origin_set_command(&origin, words, *count);
    program = origin.program ? strdup(origin.program) : NULL;
    script = origin.script ? strdup(origin.script) : NULL;
    return words;
}

static const char *unless_blank(const char *text) { return text && text[strspn(text, " \t\r\n")] ? text : NULL; }

const char *this_process_test(void) {
    const char *test = unless_blank(getenv(TEST_VARIABLE));
    return test ? test : unless_blank(getenv(PYTEST_VARIABLE));
}

void this_process_describe(struct origin *origin) {
    const char *test = this_process_test();
    if (origin->pid && origin->pid != getpid()) return;
    *origin = (struct origin){.earlier_test = origin->earlier_test,
                              .pid = getpid(),
                              .rank = rank_of_process().rank,
                              .program = program ? program : program_invocation_name,
                              .script = script,
                              .test = test ? scratch_printf("%s", test) : NULL};
}
