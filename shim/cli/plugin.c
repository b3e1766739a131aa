#include "cli/plugin.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "util/hash.h"
#include "util/scratch.h"

static const char *beside(const char *records, const char *suffix) { return scratch_printf("%s%s", records, suffix); }

static uint64_t key_of(const char *line) { return hash_bytes(HASH_START, line, strcspn(line, "\n")); }

struct map plugin_read_judgements(const char *records) {
    struct map judgements = {0};
    FILE *file = fopen(beside(records, PLUGIN_JUDGED), "r");
    if (!file) return judgements;
    char *line = NULL;
    for (size_t size = 0; getline(&line, &size, file) > 0;)
        map_put(&judgements, key_of(line + 1), (void *)(uintptr_t)line[0]);
    free(line);
    fclose(file);
    return judgements;
}

enum judgement plugin_judgement_of(const struct map *judgements, const char *line) {
    if (!judgements->count) return JUDGED_NOT;
    enum judgement judgement = (uintptr_t)map_get(judgements, key_of(line));
    return judgement == JUDGED_SHOWN && !map_get(judgements, key_of("")) ? JUDGED_NOT : judgement;
}

bool plugin_wants_restart(const char *records) { return unlink(beside(records, PLUGIN_RESTART)) == 0; }

void plugin_remove_files(const char *records) {
    unlink(beside(records, PLUGIN_JUDGED));
    unlink(beside(records, PLUGIN_JOURNAL));
    unlink(beside(records, PLUGIN_RESTART));
}
