#include "cli/tally.h"

#include <stdio.h>

#include "cli/fail.h"
#include "cli/fields.h"
#include "cli/finding_read.h"
#include "cli/plugin.h"
#include "cli/records.h"
#include "process/preloadable.h"
#include "util/scratch.h"

enum { RUNNING_BYTES_MAX = 12 << 20 };

static void add_gap(struct tally *tally, const char *reason, const char *what, uint64_t dropped) {
    int index = reason && what ? name_list_add(&tally->gap_reasons, reason) : -1;
    if (index < 0) return;
    name_list_add(&tally->gaps[index], what);
    tally->dropped[index] += dropped;
}

static void add_coverage(struct tally *tally, const json_t *record) {
    const json_t *coverage = json_object_get(record, "coverage");
    FOR_EACH_ITEM(layer, json_object_get(coverage, "layers")) {
        if (json_is_string(layer)) name_list_add(&tally->layers, json_string_value(layer));
    }
    FOR_EACH_ITEM(memory, json_object_get(coverage, "filled")) {
        tally->filled_fresh |= glob_matches("fresh", json_string_value(memory));
        tally->filled_freed |= glob_matches("freed", json_string_value(memory));
    }
    kernel_tally_add(&tally->kernels, json_object_get(coverage, "kernels"));
    FOR_EACH_ITEM(gap, json_object_get(coverage, "unchecked"))
    add_gap(tally, field_text(gap, "reason"), field_text(gap, "what"), field_number(gap, "count"));
}

static void keep_exec_record(struct tally *tally, struct process *process, const char *line) {
    tally->running_bytes += (line ? strlen(line) : 0) - (process->exec_record ? strlen(process->exec_record) : 0);
    free(process->exec_record);
    process->exec_record = line ? must(strdup(line)) : NULL;
}

/* Where no summary has come, the last record of exec tells what was checked. */
static void forget(struct tally *tally, struct process *process) {
    if (process->exec_record) {
        json_t *record = must(records_parse(process->exec_record));
        add_coverage(tally, record);
        json_decref(record);
        keep_exec_record(tally, process, NULL);
    }
    *(process->older ? &process->older->newer : &tally->oldest) = process->newer;
    *(process->newer ? &process->newer->older : &tally->newest) = process->older;
    map_take(&tally->running, process->key);
    tally->running_bytes -= process->bytes + MAP_BYTES_PER_KEY;
    free(process);
}

static void give_up_on(struct tally *tally, struct process *process) {
    char name[128];
    snprintf(name, sizeof name, "%ld (%s)", process->pid, process_title(process));
    name_list_add(&tally->unfinished, name);
    if (process->may_owe_dump)
        add_gap(tally, "it ended before a dump could show a fault of its last launches", name, 0);
    tally->may_lack_dump |= process->may_owe_dump;
    forget(tally, process);
}

static void add_running(struct tally *tally, struct process *process) {
    struct process *before_exec = map_get(&tally->running, process->key);
    if (before_exec) give_up_on(tally, before_exec);
    while (tally->oldest && tally->running_bytes > RUNNING_BYTES_MAX) forget(tally, tally->oldest);
    process->older = tally->newest;
    *(tally->newest ? &tally->newest->newer : &tally->oldest) = process;
    tally->newest = process;
    map_put(&tally->running, process->key, process);
    tally->running_bytes += process->bytes + MAP_BYTES_PER_KEY;
}

static void add_start(struct tally *tally, const json_t *record) {
    const json_t *options = json_object_get(record, "options");
    bool has_kernels = json_object_get(options, "KERNELS");
    tally->any_in_sync_mode |= has_kernels || field_flag(options, "SYNC");
    tally->any_outside_sync_mode |= has_kernels || !field_flag(options, "SYNC");
    tally->processes++;
    FOR_EACH_ITEM(check, json_object_get(options, "CHECKS")) {
        if (!json_is_string(check)) continue;
        name_list_add(&tally->checks, json_string_value(check));
        kernel_tally_add_check(&tally->kernels, json_string_value(check));
    }
    struct process *process = process_read(record);
    process->job = jobs_add_start(&tally->jobs, record);
    process->rank = field_index(record, "rank");
    tally->running_without_rank += !process->job;
    add_running(tally, process);
}

/* The process applied the rules that it had. Ours can be others, and we must learn which of them are of use. */
static void add_settled(const json_t *record, const char *line, const struct process *process, void *data) {
    struct tally *tally = data;
    struct finding finding = finding_read(record);
    finding.origin.program = process->program;
    finding.origin.script = process->script;
    tally->has_error_record |= finding.severity == SEVERITY_ERROR;
    enum judgement judgement = plugin_judgement_of(&tally->judgements, line);
    if (suppressions_match(tally->rules, &finding) || field_is(record, "type", "suppressed") ||
        judgement == JUDGED_ACCEPTED) {
        merge_add_suppressed(&tally->findings, &finding);
    } else {
        merge_add(&tally->findings,
                  (struct arrival){&finding, process, line, field_text(record, "place"), finding_read_time(record),
                                   field_is(record, "type", "repeat"), judgement == JUDGED_SHOWN});
    }
}

static void add_finding(struct tally *tally, const json_t *record, const char *line) {
    const struct process unknown = {.key = process_key(record), .command = ""};
    const struct process *process = map_get(&tally->running, unknown.key);
    if (!process) process = &unknown;
    tally->has_context |= json_object_get(record, "gpu") != NULL;
    if (field_number(record, "attempt")) {
        unsettled_add(&tally->unsettled, record, line, process);
        unsettled_trim(&tally->unsettled, add_settled, tally);
    } else {
        add_settled(record, line, process, tally);
    }
}

static void add_summary(struct tally *tally, const json_t *record) {
    struct process *process = map_get(&tally->running, process_key(record));
    if (process) {
        if (process->job) jobs_add_summary(&tally->jobs, process->job, process->rank);
        if (!process->job && process->execs == 0) tally->running_without_rank--;
        keep_exec_record(tally, process, NULL);
        forget(tally, process);
    }
    tally->summaries++;
    tally->calls += field_number(record, "calls");
    tally->launches += field_number(record, "launch_count");
    tally->has_context |= field_number(record, "contexts") > 0;
    tally->has_error_count |= field_number(record, "errors") > 0;

    const char *place;
    json_t *repeats;
    json_object_foreach(json_object_get(record, "repeats"), place, repeats) {
        merge_add_repeats(&tally->findings, place, (uint64_t)json_integer_value(repeats));
    }
    add_coverage(tally, record);
}

/* While an exec of any of its threads has not failed, a process owes no summary. A rank still does. */
static void add_exec(struct tally *tally, const json_t *record, const char *line) {
    struct process *process = map_get(&tally->running, process_key(record));
    tally->has_context |= field_number(record, "contexts") > 0;
    if (!process) return add_coverage(tally, record);
    keep_exec_record(tally, process, line);
    if (process->job) return;
    if (!field_flag(record, "failed")) {
        if (process->execs++ == 0) tally->running_without_rank--;
    } else if (process->execs > 0 && --process->execs == 0) {
        tally->running_without_rank++;
    }
}

static void add_dump_state(struct tally *tally, const json_t *record) {
    struct process *process = map_get(&tally->running, process_key(record));
    if (process) process->may_owe_dump = field_flag(record, "possible");
}

static void add_record(json_t *record, const char *line, void *data) {
    struct tally *tally = data;
    const char *type = field_text(record, "type");
    if (strcmp(type, "start") == 0 || strcmp(type, "summary") == 0)
        unsettled_settle(&tally->unsettled, record, add_settled, tally);
    if (strcmp(type, "retried") == 0) unsettled_take_back(&tally->unsettled, record);
    tally->has_retries |= strcmp(type, "retried") == 0;
    if (strcmp(type, "exec") == 0) add_exec(tally, record, line);
    if (strcmp(type, "start") == 0) add_start(tally, record);
    if (strcmp(type, "context") == 0) tally->has_context = true;
    if (strcmp(type, "finding") == 0 || strcmp(type, "repeat") == 0 || strcmp(type, "suppressed") == 0)
        add_finding(tally, record, line);
    if (strcmp(type, "dump") == 0) add_dump_state(tally, record);
    if (strcmp(type, "summary") == 0) add_summary(tally, record);
}

static void add_unchecked_programs(struct tally *tally, const char *path) {
    FILE *file = fopen(path, "r");
    if (!file) return;
    char *reason = NULL;
    char *name = NULL;
    size_t sizes[2] = {0};
    while (getdelim(&reason, &sizes[0], '\0', file) > 0 && getdelim(&name, &sizes[1], '\0', file) > 0)
        add_gap(tally, reason, name, 0);
    free(reason);
    free(name);
    fclose(file);
}

static struct tally *finished(struct tally *tally) {
    unsettled_settle(&tally->unsettled, NULL, add_settled, tally);
    while (tally->oldest) give_up_on(tally, tally->oldest);
    tally->is_cut_short =
        tally->processes > tally->summaries && (tally->running_without_rank || !jobs_have_finished(&tally->jobs));
    tally->processes = max_u64(tally->processes, tally->summaries);
    if (tally->has_error_count && !tally->has_error_record && !tally->incomplete) {
        tally->incomplete = "a process counted errors, but the report has lost them";
    }
    merge_sort(&tally->findings);
    return tally;
}

struct tally *tally_empty(struct suppressions *rules) {
    struct tally *tally = must(calloc(1, sizeof *tally));
    tally->rules = rules;
    return tally;
}

struct tally *tally_collected(const char *path, const struct request *request, struct suppressions *rules) {
    struct tally *tally = tally_empty(rules);
    tally->jobs.is_one_host = true;
    char found[PATH_MAX];
    const char *program = preloadable_search(request->words[0], found, sizeof found);
    if (program) add_gap(tally, preloadable_obstacle(program), file_name_of(program), 0);
    add_unchecked_programs(tally, scratch_printf("%s" COLLECT_UNCHECKED, path));
    tally->judgements = plugin_read_judgements(path);
    tally->incomplete = records_read_collected(path, add_record, tally);
    return finished(tally);
}

struct tally *tally_saved(const struct request *request, struct suppressions *rules, int *signal) {
    struct tally *tally = tally_empty(rules);
    *signal = records_read_saved(request, add_record, tally, &tally->empty_files);
    return finished(tally);
}
