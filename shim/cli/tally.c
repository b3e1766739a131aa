#include "cli/tally.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "cli/fail.h"
#include "core/options.h"

static const char *text_of(const json_t *object, const char *field) {
    const char *text = json_string_value(json_object_get(object, field));
    return text ? text : "";
}

static double number_of(const json_t *object, const char *field) {
    return json_number_value(json_object_get(object, field));
}

static void add_number(json_t *object, const char *field, double amount) {
    json_object_set_new(object, field, json_real(number_of(object, field) + amount));
}

static json_t *member(json_t *object, const char *field) {
    if (!json_object_get(object, field)) json_object_set_new(object, field, json_object());
    return json_object_get(object, field);
}

static void add_start(struct tally *tally, const char *process, const json_t *record) {
    const json_t *options = json_object_get(record, "options");
    bool strict = json_is_true(json_object_get(options, "SYNC")) && !json_object_get(options, "KERNELS");
    tally->any_strict |= strict || json_object_get(options, "KERNELS");
    tally->all_strict &= strict;
    tally->processes++;
    size_t i;
    json_t *check;
    json_array_foreach(json_object_get(options, "CHECKS"), i, check) {
        add_number(tally->checks, json_string_value(check), 1);
    }

    json_t *before_exec = json_object_get(tally->running, process);
    if (before_exec) json_array_append(tally->unfinished, before_exec);
    const char *program = json_string_value(json_array_get(json_object_get(record, "command"), 0));
    json_t *name = json_sprintf("%.0f (%s)", number_of(record, "pid"), file_name_of(program ? program : "?"));
    json_object_set_new(tally->running, process, name);
}

static void add_finding(struct tally *tally, const json_t *record) {
    if (!json_object_get(record, "text")) return; /* a note that is not to be shown */
    json_t *finding = member(tally->findings, text_of(record, "place"));
    if (json_object_size(finding) == 0) {
        json_object_set(finding, "id", json_object_get(record, "id"));
        json_object_set(finding, "text", json_object_get(record, "text"));
        tally->errors += strcmp(text_of(record, "severity"), "error") == 0;
        tally->warnings += strcmp(text_of(record, "severity"), "warning") == 0;
    }
    add_number(finding, "processes", 1);
}

static void add_summary(struct tally *tally, const char *process, json_t *record) {
    json_object_del(tally->running, process);
    tally->calls += (uint64_t)number_of(record, "calls");
    tally->launches += (uint64_t)number_of(record, "launch_count");

    const char *id;
    size_t i;
    json_t *item;
    json_t *coverage = json_object_get(record, "coverage");
    json_object_foreach(json_object_get(record, "counts"), id, item) {
        add_number(tally->counts, id, json_number_value(item));
    }
    json_array_foreach(json_object_get(coverage, "layers"), i, item) member(tally->layers, json_string_value(item));
    json_array_foreach(json_object_get(coverage, "unchecked"), i, item) {
        member(member(tally->gaps, text_of(item, "reason")), text_of(item, "what"));
    }
}

static void add_record(struct tally *tally, json_t *record) {
    char process[300];
    snprintf(process, sizeof process, "%.0f %s", number_of(record, "pid"), text_of(record, "host"));
    const char *type = text_of(record, "type");
    if (strcmp(type, "start") == 0) add_start(tally, process, record);
    if (strcmp(type, "context") == 0) tally->has_context = true;
    if (strcmp(type, "finding") == 0) add_finding(tally, record);
    if (strcmp(type, "summary") == 0) add_summary(tally, process, record);
}

struct tally tally_read(const char *path) {
    FILE *file = fopen(path, "r");
    if (!file) fail("cannot read what the processes reported, in %s: %s", path, strerror(errno));
    struct tally tally = {json_object(), json_object(), json_object(), json_object(),
                          json_object(), json_object(), json_array(),  .all_strict = true};
    char *line = NULL;
    size_t size = 0;
    while (getline(&line, &size, file) > 0) {
        json_t *record = json_loads(line, JSON_DECODE_INT_AS_REAL, NULL); /* sizes can exceed jansson's integers */
        if (record) add_record(&tally, record);
        tally.is_incomplete |= !record;
        json_decref(record);
    }
    struct stat status;
    tally.is_incomplete |= fstat(fileno(file), &status) == 0 && (status.st_mode & ALLPERMS) == COLLECT_MODE_INCOMPLETE;
    free(line);
    fclose(file);

    const char *process;
    json_t *name;
    json_object_foreach(tally.running, process, name) json_array_append(tally.unfinished, name);
    return tally;
}
