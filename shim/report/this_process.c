#include "report/this_process.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "core/scratch.h"
#include "core/text.h"
#include "report/origin.h"
#include "report/rank.h"

static const char *program, *script;

static struct text command_line(void) {
    struct text line = {0};
    char chunk[4096];
    int fd = open("/proc/self/cmdline", O_RDONLY | O_CLOEXEC);
    if (fd < 0) return line;
    for (ssize_t length; (length = read(fd, chunk, sizeof chunk)) > 0;) text_append(&line, chunk, (size_t)length);
    close(fd);
    return line;
}

const char *const *this_process_read_command(size_t *count) {
    struct text line = command_line();
    const char *end = text_chars(&line) + line.length;
    *count = 0;
    for (const char *word = text_chars(&line); word < end; word += strlen(word) + 1) ++*count;
    const char **words = scratch_alloc(*count * sizeof *words);
    if (!words) *count = 0;
    for (size_t i = 0; i < *count; i++) words[i] = i ? strchr(words[i - 1], '\0') + 1 : line.chars;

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
    *origin = (struct origin){.earlier_test = origin->earlier_test,
                              .pid = getpid(),
                              .rank = rank_of_process().rank,
                              .program = program ? program : program_invocation_name,
                              .script = script,
                              .test = test ? scratch_printf("%s", test) : NULL};
}
