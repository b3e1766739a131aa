#include "cli/process.h"

#include <limits.h>

#include "cli/fail.h"
#include "cli/fields.h"
#include "report/origin.h"
#include "util/hash.h"
#include "util/scratch.h"
#include "util/text.h"

enum { COMMAND_LONGEST = 400 };

uint64_t process_key(const json_t *record) {
    return hash_number(hash_text(HASH_START, field_text(record, "host")), field_number(record, "pid"));
}

struct process *process_copy(const struct process *process) {
    struct process head = {.key = process->key,
                           .pid = process->pid,
                           .bytes = sizeof head,
                           .program = process->program,
                           .script = process->script,
                           .command = process->command,
                           .cwd = process->cwd};
    const char **texts[] = {&head.program, &head.script, &head.command, &head.cwd};
    for (size_t i = 0; i < COUNT_OF(texts); i++) head.bytes += *texts[i] ? strnlen(*texts[i], PATH_MAX) + 1 : 0;
    struct process *copy = must(calloc(1, head.bytes));
    char *next = copy->texts;
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        if (!*texts[i]) continue;
        *texts[i] = memcpy(next, *texts[i], strnlen(*texts[i], PATH_MAX));
        next += strlen(next) + 1;
    }
    *copy = head;
    return copy;
}

struct process *process_read(const json_t *record) {
    json_t *command = json_object_get(record, "command");
    const char **words = must(scratch_alloc(json_array_size(command) * sizeof *words));
    size_t count = 0;
    struct text line = {0};
    FOR_EACH_ITEM(word, command) {
        words[count] = json_is_string(word) ? json_string_value(word) : "";
        if (line.length <= COMMAND_LONGEST)
            text_add(&line, "%s%.*s", count ? " " : "", COMMAND_LONGEST + 1, words[count]);
        count++;
    }
    if (line.length > COMMAND_LONGEST) text_add(&line, " ...");
    struct origin origin;
    origin_set_command(&origin, words, count);
    return process_copy(&(struct process){.key = process_key(record),
                                          .pid = (long)field_number(record, "pid"),
                                          .program = origin.program,
                                          .script = origin.script,
                                          .command = text_chars(&line),
                                          .cwd = field_text(record, "cwd")});
}

const char *process_title(const struct process *process) {
    return origin_title(&(struct origin){.program = process->program, .script = process->script});
}
